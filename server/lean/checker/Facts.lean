import Premises

/-! Describes a goal, for Rust to choose tactics and to write prompts from. -/

namespace Amends
open Lean Elab Meta

private def headName (e : Expr) : String :=
  match e.cleanupAnnotations.getAppFn with
  | .const name _ => name.toString
  | .forallE .. => "∀"
  | .sort level => if level.isZero then "Prop" else "Type"
  | _ => ""

private def inductive? (type : Expr) : MetaM (Option InductiveVal) := do
  let .const name _ := (← whnfR type).getAppFn | return none
  let some (.inductInfo value) := (← getEnv).find? name | return none
  return value

private def describeLocal (target : Expr) (declaration : LocalDecl) : MetaM Json := do
  let type ← instantiateMVars declaration.type
  let shape? ← inductive? type
  return json% {
    name: $(← accessibleName? declaration),
    head: $(headName (← whnfR type)),
    result: $(headName type.getForallBody),
    isProof: $(← isProp type),
    isInstance: $((← isClass? type).isSome),
    isLet: $declaration.isLet,
    inTarget: $(target.containsFVar declaration.fvarId),
    constructors: $((shape?.map (·.ctors.map (·.getString!))).getD []),
    isRecursive: $(shape?.any (·.isRec)) }

private def binderNames (target : Expr) : MetaM (Array String) :=
  forallTelescope target fun binders _ => do
    let outer := (← visibleLocals).filter fun declaration => !binders.contains declaration.toExpr
    let taken := outer.filter (!·.userName.hasMacroScopes) |>.map (·.userName.toString)
    binders.foldlM (init := #[]) fun names binder =>
      return names.push (unusedName (taken ++ names) (← plainName (← binder.fvarId!.getDecl)))

/-- The subterms of `e` that mention no bound variable, outermost first, without implicit ones. -/
private partial def explicitSubterms (e : Expr) : StateRefT (Array Expr) MetaM Unit := do
  if (← get).size > 200 || (← get).contains e then return
  match e with
  | .forallE _ domain body _ => explicitSubterms domain; explicitSubterms body
  | .lam _ _ body _ | .mdata _ body | .letE _ _ _ body _ => explicitSubterms body
  | .app .. =>
    unless e.hasLooseBVars do modify (·.push e)
    let function := e.getAppFn
    let parameters ← if function.hasLooseBVars then pure #[] else (·.paramInfo) <$> getFunInfo function
    for argument in e.getAppArgs, index in [0:e.getAppNumArgs] do
      if parameters[index]?.all (·.isExplicit) then explicitSubterms argument
  | _ => pure ()

/-- Terms worth naming in a step: conditions to decide, values to take apart, and witnesses. -/
private def notableTerms (goal : Goal) (target : Expr) : MetaM Json := do
  let hypotheses ← (← goalTypes goal.id).pop.filterM isProp
  let (_, terms) ← ((#[target] ++ hypotheses.reverse).forM explicitSubterms).run #[]
  let mut conditions := #[]
  let mut values := #[]
  let mut witnesses := #[]
  for term in terms do
    let arguments := term.getAppArgs
    if term.isAppOf ``ite || term.isAppOf ``dite then conditions := conditions ++ arguments[1]?.toArray
    if term.isAppOf ``Decidable.decide then conditions := conditions ++ arguments[0]?.toArray
    let type ← inferType term
    if [``Option, ``Bool, ``Ordering].any type.isAppOf && !(← isConstructorApp term) &&
      !(← isMatcherApp term) then values := values.push term
    if target.isAppOfArity ``Exists 2 && type == target.getArg! 0 then witnesses := witnesses.push term
  let print (terms : Array Expr) := (terms.toList.eraseDups.take 3).filterMapM printTerm?
  return json% {
    conditions: $(← print conditions), values: $(← print values), witnesses: $(← print witnesses) }

private def isUnfoldable (name : Name) : MetaM Bool := do
  let env ← getEnv
  unless env.find? name matches some (.defnInfo _) do return false
  return !(privateToUserName name).isInternalDetail && !isInstanceCore env name &&
    !isMatcherCore env name && !isAuxRecursor env name && !env.isProjectionFn name

/-- Declared in this file, or in a module that shares the first part of its name. -/
private def isNearby (env : Environment) (name : Name) : Bool :=
  (env.getModuleIdxFor? name).all fun index =>
    env.header.moduleNames[index.toNat]!.getRoot == env.mainModule.getRoot

/-- The definitions in `constants`, and those that nearby ones and instances are made of. -/
private partial def definitionsBehind (constants : Array Name) (depth := 2) : MetaM (Array Name) := do
  let env ← getEnv
  let direct ← constants.filterM isUnfoldable
  if depth == 0 then return direct
  let bodies := (constants.filter (isNearby env)).filterMap fun name => do
    let .defnInfo value ← env.find? name | none
    value.value.getUsedConstants.filter (isNearby env)
  return (direct ++ (← definitionsBehind bodies.flatten (depth - 1))).toList.eraseDups.toArray

/-- The signature, with the equations or the value, as a reader would want to see them. -/
private def explainConstant (name : Name) : MetaM String := do
  let mut lines := #[toString (← PrettyPrinter.ppSignature name).fmt]
  if let some doc ← findDocString? (← getEnv) name then lines := #[s!"/-- {doc}-/"] ++ lines
  let parts ← match ← getConstInfo name with
    | .inductInfo value => pure value.ctors.toArray
    | _ => try pure ((← getEqnsFor? name).getD #[]) catch _ => pure #[]
  for part in parts.take 8 do
    lines := lines.push s!"  | {← ppExpr (← getConstInfo part).type}"
  return "\n".intercalate lines.toList

/-- Whether anything beyond the rules is behind `name`. The state keeps the answers so far. -/
private partial def isTainted (env : Environment) (rules : Rules) (name : Name) :
    StateM (Std.HashMap Name Bool) Bool := do
  if let some known := (← get)[name]? then return known
  modify (·.insert name false)
  let answer ← match (env.getModuleIdxFor? name).isSome, env.toKernelEnv.find? name with
    | false, some (.axiomInfo _) => pure (!rules.allowsAxiom name)
    | false, some info => info.getUsedConstantsAsSet.toList.anyM (isTainted env rules)
    | _, _ => pure !(axiomsOf env name).all rules.allowsAxiom
  modify (·.insert name answer)
  return answer

/-- The file's theorems in `env`. This reads all their proofs, so it is done once for a hole. -/
def lemmasIn (env : Environment) (rules : Rules) : Array Lemma :=
  let theorems := env.toKernelEnv.constants.foldStage2 (s := #[]) fun found name info =>
    if info.isTheorem && !(privateToUserName name).isInternalDetail && !isReservedName env name
    then found.push info else found
  let describe (info : ConstantInfo) : StateM _ Lemma := do
    let isUnproved := (← isTainted env rules info.name) &&
      !(assumptions env rules #[info.name] #[info.type]).isEmpty
    return { name := info.name, constants := info.type.getUsedConstants, isUnproved }
  (theorems.mapM describe).run' {}

private def describeLemma (lemma : Lemma) : MetaM Json := do
  let written ← unresolveNameGlobalAvoidingLocals lemma.name
  return json% {
    name: $written.toString, constants: $(lemma.constants.map (·.toString)),
    isUnproved: $lemma.isUnproved }

/-- `explain` adds text for a reader. -/
def Goal.facts (goal : Goal) (lemmas : Array Lemma) (explain : Bool) (cancel : IO.CancelToken) :
    IO Json := goal.inspect cancel do
  let env ← getEnv
  let target ← instantiateMVars (← goal.id.getType)
  let locals ← visibleLocals
  let constants := ((← goalTypes goal.id).reverse.flatMap (·.getUsedConstants)).toList.eraseDups.toArray
  let inTarget := target.getUsedConstants
  let symbols (names : Array Name) := (names.filter (isMeaningful env)).map symbolOf
  let unfoldable ← definitionsBehind constants
  let isOperation name := (env.getProjectionFnInfo? name).any (·.fromClass) && isMeaningful env name
  let describe name : MetaM Json := do
    let written ← unresolveNameGlobalAvoidingLocals name
    return json% {
      name: $written.toString, isNearby: $(isNearby env name),
      isRecursive: $(← isRecursiveDefinition name), symbol: $(symbolOf name),
      isMentioned: $(constants.contains name), inTarget: $(inTarget.contains name) }
  let types := constants.filter fun name =>
    env.find? name matches some (.inductInfo _) && (env.getModuleIdxFor? name).all fun index =>
      env.header.moduleNames[index.toNat]!.getRoot != `Init
  let related := lemmas.filter fun lemma =>
    lemma.constants.any constants.contains && env.contains lemma.name
  return json% {
    locals: $(← locals.mapM (describeLocal target)),
    head: $(headName target),
    binders: $(← binderNames target),
    constants: $(constants.map (·.toString)),
    symbols: $(symbols constants),
    target_symbols: $(symbols inTarget),
    terms: $(← notableTerms goal target),
    definitions: $(← unfoldable.mapM describe),
    operations: $(← (constants.filter isOperation).mapM describe),
    lemmas: $(← related.mapM describeLemma),
    explanations: $(← if explain then ((unfoldable ++ types).take 24).mapM explainConstant else pure #[]) }

end Amends
