import Splice

/-! Audits what the kernel was given for a spliced text: layers 4 to 9 of the gate. -/

namespace Amends
open Lean Elab Meta

abbrev Constants := Std.HashMap Name ConstantInfo

/-- Marks what `canonical` erases. The result must stay well typed, for binders' types are asked. -/
private partial def marked (e : Expr) : MetaM Expr := do
  transform (← instantiateMVars e) (pre := fun e => do
    if e.getAppFn.isMVar then return .done (mkAnnotation `_unknown e)
    if ← isProof e then return .done (mkAnnotation `_proof e)
    if e.isSorry then return .done (← mkSorry (← marked (← inferType e)) (synthetic := false))
    if let .const name levels := e then
      if let (true, .defnInfo value) := (← isMatcher name, ← getConstInfo name) then
        return .done (value.value.instantiateLevelParams value.levelParams levels)
    return .continue)

/--
Erases what filling a hole may change without changing any meaning: proofs, the positions in the
labels of `sorry`, the numbers of metavariables and the names of auxiliary matchers.
-/
private def canonical (e : Expr) : MetaM Expr := do
  let erased := (← marked e).replace fun e =>
    [`_unknown, `_proof].find? (annotation? · e |>.isSome) |>.map mkConst
  return erased.replaceLevel fun level => if level.isMVar then some .zero else none

private def canonicalIn (env : Environment) (e : Expr) (cancel : IO.CancelToken) : IO Expr := do
  let context : ContextInfo := { env, fileMap := default, ngen := {} }
  match ← runIn context (freshState env) "" 0 cancel (canonical e) with
  | .ok (e, _) => return e
  | .error error => throw (.userError (← error.toMessageData.toString))

private def isVisible (env : Environment) (name : Name) : Bool :=
  let user := privateToUserName name
  user.components.getLast? == some `_example || !(user.isInternalDetail || isReservedName env name)

/-- Layer 5: each declaration that a user can name is still there and says the same. -/
private def checkStatements (old new : Environment × Constants) (cancel : IO.CancelToken)
    (withValues := false) : GateM Unit := do
  let isSame (was now : Expr) : IO Bool := pure (was == now) <||> do
    return (← canonicalIn old.1 was cancel) == (← canonicalIn new.1 now cancel)
  for (name, was) in old.2 do
    unless isVisible old.1 name do continue
    let some now := new.2[name]? | throw (.rejected s!"`{displayName name}` would disappear")
    unless (← isSame was.type now.type) && was.levelParams == now.levelParams do
      throw (.rejected s!"the statement of `{displayName name}` would change")
    if let (true, .defnInfo was, .defnInfo now) := (withValues, was, now) then
      unless ← isSame was.value now.value do
        throw (.rejected s!"the value of `{displayName name}` would change")

private def bodiesOf (constants : Constants) : Array Expr :=
  constants.valuesArray.flatMap fun info =>
    #[info.type] ++ (info.value? (allowOpaque := true)).toArray

/-- Where each `sorry` in `constants` was written; none for one that does not say. -/
def sorriesIn (command : Placed) (constants : Constants) : IO (Array (Option Nat)) := do
  let found ← IO.mkRef #[]
  for body in (bodiesOf constants).filter (·.hasSorry) do
    body.forEach' fun e => do
      if e.isConstOf ``sorryAx then found.modify (·.push none)
      let some position := sorryPosition? e | return true
      if e.getAppNumArgs > 3 then return true
      found.modify (·.push (some (command.here (offsetOf command.map position))))
      return false
  found.get

/-- How often `name` occurs in `e`, counting shared terms each time. -/
private partial def occurrences (name : Name) (e : Expr) : StateM (Std.HashMap Expr Nat) Nat := do
  if let some count := (← get)[e]? then return count
  let count ← if e.isConstOf name then pure 1
    else e.foldlM (fun sum child => return sum + (← occurrences name child)) 0
  modify (·.insert e count)
  return count

private def usesOf (name : Name) (constants : Constants) : Nat :=
  ((bodiesOf constants).foldlM (fun sum body => return sum + (← occurrences name body)) 0).run' {}

/-- Layer 6: no new axiom. Returns what is unproved behind the constants that the new text uses. -/
private def checkAxioms (rules : Rules) (old : Constants) (new : Environment × Constants)
    (statements : Array Expr) : GateM (Array Name) := do
  let (env, constants) := new
  let mut used : NameSet := {}
  for (name, info) in constants do
    if info matches .axiomInfo _ then
      let wasThere := old.valuesArray.any fun was => was matches .axiomInfo _ && was.type == info.type
      unless wasThere || rules.allowsAxiom name do
        throw (.rejected s!"the proof adds the axiom `{privateToUserName name}`")
    -- Compiled code has its own copy of a recursive definition, of which nothing can be proved.
    unless name.components.getLast? == some `_unsafe_rec do
      used := used ++ info.getUsedConstantsAsSet
  let outside := used.toArray.filter (!constants.contains ·)
  if (assumptions env rules outside statements).isEmpty then return #[]
  -- What the user's own steps already relied on is not this proof's doing.
  return outside.flatMap fun name =>
    let behind := assumptions env rules #[name] statements
    if behind.isEmpty || usesOf name constants ≤ usesOf name old then #[] else behind

private def replay (before : Environment) (constants : Constants) : GateM Unit := do
  if let .error error ← (replayInKernel before constants).toBaseIO then
    throw (.rejected s!"the kernel refuses the proof: {error}")

private def goalsOf (holes : Array Hole) (cancel : IO.CancelToken) : IO (Array (Array (Array Expr))) :=
  holes.mapM fun hole => hole.goals.mapM fun goal => goal.inspect cancel do
    let locals := (← getLCtx).getFVars
    (← goalTypes goal.id).mapM fun type => return (← canonical type).abstract locals

private def auditHelper (helper : Placed) (rules : Rules) : GateM (Array Name) :=
  helper.additions.flatMapM fun added => do
    unless (← sorriesIn helper added.2).isEmpty do throw (.rejected "a helper uses `sorry`")
    let statements := added.2.valuesArray.filter (isVisible added.1 ·.name) |>.map (·.type)
    let assumed ← checkAxioms rules {} added statements
    replay helper.before.env added.2
    return assumed

private def auditProof (old : Placed) (hole : Hole) (new : Placed) (proof : Span) (rules : Rules)
    (cancel : IO.CancelToken) : GateM (Array Name) := do
  let (was, now) := (old.additions, new.additions)
  if was.all (·.2.isEmpty) || was.size != now.size then
    throw (.rejected "the hole is not part of a declaration, so the kernel never sees its proof")
  let filled := old.locate hole.span
  let moved (offset : Nat) := if offset < filled.start then offset + new.span.start - old.span.start
    else offset + proof.stop - filled.stop
  let context ← liftM (m := IO) <| hole.goals.flatMapM fun goal =>
    goal.inspect cancel (goalTypes goal.id)
  let mut assumed := #[]
  for before in was, after in now do
    -- A proof can change a value only by settling an unknown that its goal shares with one.
    checkStatements before after cancel (withValues := context.any (·.hasExprMVar))
    let others := (← sorriesIn old before.2).filterMap (·.filter (· != filled.start) |>.map moved)
    unless (← sorriesIn new after.2).all (·.any others.contains) do
      throw (.rejected "the proof leaves a `sorry` behind")
    let statements := before.2.valuesArray.filter (isVisible before.1 ·.name) |>.map (·.type)
    -- A declaration's own constants hold its other holes, which were just accounted for.
    let outer := (statements ++ context).flatMap (·.getUsedConstants) |>.filter (!after.2.contains ·)
    assumed := assumed ++ (← checkAxioms rules before.2 after (outer.map mkConst))
  let others := (← old.getHoles cancel).filter (·.span != hole.span)
  unless (← goalsOf others cancel) == (← goalsOf (← new.getHoles cancel) cancel) do
    throw (.rejected "the proof changes the goal of another hole")
  for (_, constants) in now do replay new.before.env constants
  return assumed

/-- Layers 1 to 8. Says what the new text assumes, and whether it declares names of its own. -/
def audit (workspace : Workspace) (old : Placed) (hole : Hole) (request : SpliceRequest)
    (rules : Rules) (cancel : IO.CancelToken) : GateM Json := do
  let spliced ← splice workspace old hole { request with purpose := .final } rules cancel
  for command in spliced.commands do
    if let some error := (← command.errors cancel)[0]? then throw (.failed (← error.data.toString))
  let mut assumed ← spliced.helpers.flatMapM (auditHelper · rules)
  let mut addsNames := !spliced.helpers.isEmpty
  if let (some new, some proof) := (spliced.command, request.proof) then
    assumed := assumed ++ (← auditProof old hole new proof rules cancel)
    addsNames := addsNames || (constantsAdded old.after.env new.after.env).keys.any
      (isVisible new.after.env)
  return json% { assumes: $(assumed.map displayName), addsNames: $addsNames }

structure ConfirmRequest where
  /-- Where the first edit is, in both texts. -/
  start : Nat
  /-- Whether the edits declare names, which could change what later statements mean. -/
  addsNames : Bool
  deriving FromJson

/-- Layer 9: below the edits nothing breaks, and no statement changes. -/
def confirm (workspace : Workspace) (old new : Document) (request : ConfirmRequest)
    (cancel : IO.CancelToken) : GateM Unit := do
  let below (document : Document) :=
    workspace.commandsIn document ⟨request.start, document.text.utf8ByteSize + 1⟩ cancel
  let places (command : Placed) : IO (Array Nat) :=
    return (← command.errors cancel).map (·.span.start - command.span.start)
  let commands ← below new
  -- The old text is elaborated only when there is something to compare, which is rare.
  for command in commands do
    let some error := (← command.errors cancel)[0]? | continue
    let twins := (← below old).filter (·.source == command.source)
    unless ← twins.anyM fun twin => return (← places command).all (← places twin).contains do
      throw (.failed s!"the proof breaks a later declaration: {← error.data.toString}")
  if request.addsNames then
    let all (commands : Array Placed) : Environment × Constants :=
      let env := (commands.back?.map (·.after.env)).getD workspace.initial.env
      (env, constantsAdded workspace.initial.env env)
    checkStatements (all (← below old)) (all commands) cancel

end Amends
