import Attempt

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
  let name := declaration.userName
  let isVisible := (← getLCtx).findFromUserName? name |>.any (·.fvarId == declaration.fvarId)
  let shape? ← inductive? type
  return json% {
    name: $(if isVisible && !name.hasMacroScopes then some name.toString else none),
    head: $(headName (← whnfR type)),
    isProof: $(← isProp type),
    isInstance: $((← isClass? type).isSome),
    isLet: $declaration.isLet,
    inTarget: $(target.containsFVar declaration.fvarId),
    constructors: $((shape?.map (·.ctors.map (·.getString!))).getD []),
    isRecursive: $(shape?.any (·.isRec)) }

private def binderNames (target : Expr) : MetaM (Array String) :=
  forallTelescope target fun binders _ => do
    let mut names := #[]
    let mut context ← getLCtx
    for binder in binders do context := context.erase binder.fvarId!
    for binder in binders do
      let given ← binder.fvarId!.getUserName
      let plain := if ← isProof binder then `h else `x
      let name := context.getUnusedName (if given.hasMacroScopes then plain else given)
      context := context.mkLocalDecl binder.fvarId! name (← inferType binder)
      names := names.push name.toString
    return names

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
  let locals := (← getLCtx).decls.toArray.filterMap (·.filter (!·.isImplementationDetail))
  let constants := ((← goalTypes goal.id).reverse.flatMap (·.getUsedConstants)).toList.eraseDups.toArray
  let unfoldable ← definitionsBehind constants
  let definitions ← unfoldable.mapM fun name => do
    let written ← unresolveNameGlobalAvoidingLocals name
    return json% {
      name: $written.toString, isNearby: $(isNearby env name),
      isRecursive: $(← isRecursiveDefinition name) }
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
    definitions: $definitions,
    lemmas: $(← related.mapM describeLemma),
    explanations: $(← if explain then ((unfoldable ++ types).take 24).mapM explainConstant else pure #[]) }

end Amends
