import Catalog

/-! Holds theorems against a goal. Unifying is far cheaper than running a tactic to find out. -/

namespace Amends
open Lean Meta

structure Wanted where
  name : String
  /-- Also unfold definitions to make it apply. -/
  deep : Bool
  deriving FromJson

private structure Use where
  how : String
  term : String
  place : Option String := none
  conditions : Nat
  deriving ToJson

/-- `e` as a proof could write it, if that is short. -/
def printTerm? (e : Expr) : MetaM (Option String) := do
  let text := (← ppExpr e).pretty 1000
  return if text.length > 60 || text.any (['✝', '⋯', '\n'].contains ·) || e.hasMVar then none else text

/-- The target or a hypothesis. -/
private structure Place where
  name : Option String
  proof : Expr
  type : Expr
  constants : NameSet

/-- A theorem with an unknown for each of its variables and hypotheses. -/
private structure Opened where
  name : String
  unknowns : Array Expr
  kinds : Array BinderInfo
  conclusion : Expr
  hypotheses : Array Place

private def isOpen (unknown : Expr) : MetaM Bool := return !(← unknown.mvarId!.isAssigned)

/-- Finds instances, and hypotheses among the goal's. Gives how many of those are left to prove. -/
private def Opened.settle (opened : Opened) : OptionT MetaM Nat := do
  let mut conditions := 0
  for unknown in opened.unknowns, kind in opened.kinds do
    if kind.isInstImplicit || !(← isOpen unknown) || !(← isProof unknown) then continue
    let type ← instantiateMVars (← inferType unknown)
    let fits (place : Place) : MetaM Bool := pure !type.getAppFn.isMVar <&&> isDefEq type place.type
    match ← opened.hypotheses.findM? (fits ·) with
    | some place => unknown.mvarId!.assign place.proof
    | none => conditions := conditions + 1
  for unknown in opened.unknowns, kind in opened.kinds do
    if kind.isInstImplicit && (← isOpen unknown) then
      let .some found ← trySynthInstance (← inferType unknown) | failure
      unknown.mvarId!.assign found
  for unknown in opened.unknowns do
    if (← isOpen unknown) && !(← isProof unknown) then failure
  return conditions

/-- The name, with the hypotheses that it takes and blanks for the rest. -/
private def Opened.term (opened : Opened) (isWhole := false) : MetaM String := do
  let mut arguments := #[]
  for unknown in opened.unknowns, kind in opened.kinds do
    unless kind.isExplicit do continue
    let value ← instantiateMVars unknown
    let name? ← if value.isFVar then accessibleName? (← value.fvarId!.getDecl) else pure none
    arguments := arguments.push (name?.getD "_", name?.isSome && (← isProof value))
  unless isWhole do arguments := arguments.popWhile (!·.2)
  return " ".intercalate (opened.name :: arguments.toList.map (·.1))

/-- The name with every argument that nothing else would determine. -/
private def Opened.fullTerm (opened : Opened) : OptionT MetaM String := do
  let mut text := opened.name
  for unknown in opened.unknowns, kind in opened.kinds do
    let value ← instantiateMVars unknown
    if kind.isInstImplicit || !kind.isExplicit && (← isType value) then continue
    let printed ← OptionT.mk (printTerm? value)
    let binder ← unknown.mvarId!.getTag
    text := text ++ if !kind.isExplicit then s!" ({binder} := {printed})"
      else if printed.contains ' ' then s!" ({printed})" else s!" {printed}"
  return text

private def Opened.applies (opened : Opened) (target : Expr) (field : String) (claim : Expr) :
    OptionT MetaM Use := do
  guard (!claim.getAppFn.isMVar)
  guard (← isDefEq claim target)
  let conditions := (← opened.settle) + if field.startsWith "mp" then 1 else 0
  let whole ← opened.term (isWhole := !field.isEmpty)
  let term := if field.isEmpty then whole
    else if whole.contains ' ' then s!"({whole}).{field}" else s!"{whole}.{field}"
  return { how := "apply", term, conditions }

private def occursIn (pattern : Expr) (place : Place) : MetaM Bool := do
  let head := pattern.getAppFn
  if head.isMVar || head.constName?.any (!place.constants.contains ·) then return false
  return (← withReducibleAndInstances (kabstract place.type pattern)).hasLooseBVars

private def Opened.rewrites (opened : Opened) (how : String) (side : Expr) (place : Place) :
    OptionT MetaM Use := do
  guard (place.name != opened.name)
  guard (← occursIn side place)
  let conditions ← opened.settle
  return { how, term := ← opened.term, place := place.name, conditions }

/-- What follows from the goal's hypotheses, or holds of a term that `anchor` finds in the goal. -/
private def Opened.gives (opened : Opened) (anchor : Option (Expr × Place)) : OptionT MetaM Use := do
  if let some (pattern, place) := anchor then guard (← occursIn pattern place)
  guard ((← opened.settle) == 0)
  let fact ← instantiateMVars opened.conclusion
  guard (fact.hasFVar && opened.hypotheses.all (·.type != fact))
  let term ← if anchor.isSome then opened.fullTerm else opened.term (isWhole := true)
  return { how := "have", term, conditions := 0 }

private def Opened.uses (opened : Opened) (target : Place) (deep : Bool) : MetaM (Array Use) := do
  let first (ways : List (OptionT MetaM Use)) : MetaM (Array Use) :=
    Option.toArray <$> ways.findSomeM? fun way => do
      let saved ← getMCtx
      try way.run finally setMCtx saved
  let conclusion := opened.conclusion
  let apply := opened.applies target.type
  let mut applications := [apply "" conclusion]
  let mut uses := #[]
  if let some (left, right) := sides? conclusion then
    applications := applications ++ [apply "symm" (mkApp2 conclusion.appFn!.appFn! right left)]
    unless conclusion.isEq do applications := applications ++ [apply "mpr" left, apply "mp" right]
    for (how, side) in [("rewrite", left), ("rewriteBack", right)] do
      uses := uses ++ (← first [opened.rewrites how side target])
      uses := uses ++ (← first (opened.hypotheses.toList.map (opened.rewrites how side)))
  else unless opened.unknowns.isEmpty do
    let terms := conclusion.getAppArgs.toList.reverse.take 2 |>.filter fun it => it.isApp && it.hasMVar
    uses ← first (terms.map fun term => opened.gives (term, target))
  if !opened.unknowns.isEmpty && !opened.hypotheses.isEmpty then
    uses := uses ++ (← first [opened.gives none])
  if deep then applications := applications ++ [OptionT.mk (withDefault (apply "" conclusion).run)]
  return (← first applications) ++ uses

private def resolve? (name : Name) : MetaM (Option (Expr × String)) := do
  if let some declaration := (← getLCtx).findFromUserName? name then
    return if declaration.isImplementationDetail then none else (declaration.toExpr, name.toString)
  let meanings := (← resolveGlobalName name (enableLog := false)).filter (·.2.isEmpty) |>.map (·.1)
  let some full := meanings.find? (· == name) <|> meanings.head? <|>
    (if (← getEnv).contains name then some name else none) | return none
  let some written ← unresolveNameGlobalAvoidingLocals? full | return none
  return (← mkConstWithFreshMVarLevels full, written.toString)

/-- No one theorem may take more heartbeats than this. -/
private def probeLimit := 150000

def Goal.probe (goal : Goal) (wanted : Array Wanted) (cancel : IO.CancelToken) : IO (Array Json) :=
  goal.inspect cancel do
    let place name proof type : MetaM Place := do
      let type := (← instantiateMVars type).cleanupAnnotations
      return { name, proof, type, constants := type.getUsedConstantsAsSet }
    let target ← place none default (← goal.id.getType)
    let hypotheses ← (← visibleLocals).reverse.filterMapM fun declaration => do
      let some name ← accessibleName? declaration | return none
      unless ← isProp declaration.type do return none
      some <$> place name declaration.toExpr declaration.type
    let describe (wanted : Wanted) : MetaM Json := withoutModifyingMCtx do
      let some (proof, name) ← resolve? wanted.name.toName | return .null
      let type ← instantiateMVars (← inferType proof)
      let (unknowns, kinds, conclusion) ← forallMetaTelescope type
      let opened : Opened := { name, unknowns, kinds, conclusion, hypotheses }
      let isProof ← isProp type
      let uses ← if isProof then withReducibleAndInstances (opened.uses target wanted.deep) else pure #[]
      let simp ← getSimpTheorems
      return json% {
        name: $name, isProof: $isProof, uses: $uses, isEquation: $((sides? conclusion).isSome),
        isSimp: $(proof.constName?.any fun name => simp.isLemma (.decl name)) }
    wanted.mapM fun wanted => withCurrHeartbeats do
      withTheReader Core.Context ({ · with maxHeartbeats := probeLimit }) do
        tryCatchRuntimeEx (describe wanted) fun _ => return .null

end Amends
