import Axioms

/-! Runs a candidate on saved goals. This is a filter: only the gate says that a hole is proved. -/

namespace Amends
open Lean Elab Meta

structure Step where
  tactic : String
  /-- Which of the goals that the tactic leaves to go on with. -/
  goal : Nat
  deriving FromJson, ToJson

/-- Goals of a hole, named by how to get there, so that any process can rebuild them. -/
structure GoalPath where
  hole : Nat
  /-- Start from the negation of the hole's goal. -/
  negated : Bool
  steps : Array Step
  deriving FromJson

structure Candidate where
  stx : Syntax
  isTerm : Bool

private def parseWith (parser : Parser.ParserFn) (goal : Goal) (source : String) :
    Except String Syntax := do
  let input := Parser.mkInputContext source "candidate" (normalizeLineEndings := false)
  let { options, currNamespace, openDecls, .. } := goal.context
  let env := goal.core.env
  let state := (Parser.andthenFn Parser.whitespace parser).run input
    { env, options, currNamespace, openDecls } (Parser.getTokenTable env) (Parser.mkParserState source)
  unless state.allErrors.isEmpty do throw (state.toErrorMsg input)
  if state.pos.byteIdx < source.utf8ByteSize then
    let rest := (slice source state.pos.byteIdx source.utf8ByteSize).splitOn "\n"
    throw s!"the proof ends before `{rest.headD ""}`; check the indentation and the brackets"
  return state.stxStack.back

private def parseTerm (goal : Goal) (source : String) : Except String Candidate :=
  return { stx := ← parseWith Parser.termParser.fn goal source, isTerm := true }

def parseCandidate (goal : Goal) (source : String) : Except String Candidate :=
  match parseWith Parser.Tactic.tacticSeq.fn goal source with
  | .ok stx => .ok { stx, isTerm := false }
  | .error error => (parseTerm goal source).mapError fun _ => error

/-- What follows the `have`s and `let`s that a term begins with. -/
private partial def conclusionOf (term : Syntax) : Syntax :=
  let opensScope := [``Parser.Term.have, ``Parser.Term.let, ``Parser.Term.haveI, ``Parser.Term.letI,
    ``Parser.Term.suffices].any term.isOfKind
  if opensScope then conclusionOf term.getArgs.back! else term

/-- Whether tactics also read as a term that could mean something else, as `funext h` does. -/
private def isAlsoTerm (goal : Goal) (source : String) (cancel : IO.CancelToken) : IO Bool := do
  let (.ok { isTerm := false, .. }, .ok term) := (parseCandidate goal source, parseTerm goal source)
    | return false
  let conclusion := conclusionOf term.stx
  let some (.ident _ _ name _) := conclusion.getHead? | return !conclusion.isOfKind ``Lean.calc
  goal.inspect cancel do
    return (← resolveLocalName name).isSome || !(← resolveGlobalName name).isEmpty

structure Ran where
  goals : Array Goal
  suggestions : Array (Span × String)
  /-- The proof so far, with the environment that holds its auxiliary lemmas. -/
  proof : Expr
  env : Environment
  statements : Array Expr

def Goal.run (goal : Goal) (candidate : Candidate) (source : String) (heartbeats : Nat)
    (cancel : IO.CancelToken) : IO (Except MessageData Ran) := do
  let searches := (candidate.stx.find? (searchKeyword? · |>.isSome)).isSome
  let action : MetaM _ := goal.within do
    let statements ← goalTypes goal.id
    let levelNames := (statements.foldl collectLevelParams {}).params.toList
    let elaborate := Term.withDeclName goal.declaration do
      let tactic ← if candidate.isTerm then `(tactic| exact $(⟨candidate.stx⟩)) else pure ⟨candidate.stx⟩
      Term.withSynthesize (Tactic.run goal.id (Tactic.withoutRecover (Tactic.evalTactic tactic)))
    let locals ← getLCtx
    let sectionFVars := goal.sectionIds.foldl (init := {}) fun (found : NameMap Expr) id =>
      match locals.findDecl? fun it => if it.userName == id.eraseMacroScopes then it.toExpr else none with
      | some value => found.insert id value
      | none => found
    let left ← elaborate.run' { errToSorry := false, sectionFVars } { levelNames }
    return (left, statements, ← instantiateMVars (.mvar goal.id), ← getMCtx)
  let start := { goal.core with infoState := { enabled := searches }, messages := {} }
  match ← runIn goal.context start source heartbeats cancel action with
  | .error error =>
    if ← cancel.isSet then throw (.userError "cancelled")
    return .error error.toMessageData
  | .ok ((left, statements, proof, mctx), core) =>
    if let some error := core.messages.toList.find? (·.severity == .error) then
      return .error error.data
    if proof.hasSorry && !statements.any (·.hasSorry) then
      return .error "the tactic gave up and left a `sorry`"
    let suggestions := core.infoState.trees.toArray.flatMap (suggestionsIn (FileMap.ofString source))
    let core := { core with infoState := { enabled := false } }
    let goals := left.toArray.map fun id => { goal with context := { goal.context with mctx }, core, id }
    return .ok { goals, suggestions, proof, env := core.env, statements }

/-- `¬ ∀ hypotheses, target`, in the universe of `Nat`: one instance is enough to refute it. -/
private def Goal.negate (goal : Goal) (cancel : IO.CancelToken) : IO Goal := do
  let (id, mctx) ← goal.inspect cancel do
    let locals ← visibleLocals
    let claim ← instantiateMVars (← mkForallFVars (locals.map (·.toExpr)) (← goal.id.getType))
    let levels := (collectLevelParams {} claim).params.toList
    -- Numbers fit `Type 0` and `Sort 1`.
    let lowest name : Level := if (claim.find? (· == .sort (.param name))).isSome then 1 else 0
    let claim := claim.instantiateLevelParams levels (levels.map lowest)
    let id : MVarId := ⟨`_amends_negation⟩
    modifyMCtx (·.addExprMVarDecl id .anonymous {} #[] (mkNot claim) .syntheticOpaque)
    return (id, ← getMCtx)
  return { goal with id, context := { goal.context with mctx } }

/-- Saved goals are only a cache, so they are all dropped when there are this many. -/
private def goalsKept := 4000

private def pathKey (negated : Bool) (steps : Array Step) (tactic : String) : String :=
  s!"{negated}{(toJson steps).compress}{tactic}"

def Hole.remember (hole : Hole) (path : GoalPath) (tactic : String) (goals : Array Goal) : IO Unit :=
  hole.reached.modify fun reached =>
    (if reached.size < goalsKept then reached else {}).insert
      (pathKey path.negated path.steps tactic) goals

/-- Follows `path`, running again any step whose result is no longer saved. -/
def Hole.follow (hole : Hole) (path : GoalPath) (rules : Rules) (cancel : IO.CancelToken) :
    IO (Array Goal) := do
  let mut goals ← if path.negated then hole.goals.mapM (·.negate cancel) else pure hole.goals
  for step in path.steps, depth in [0:path.steps.size] do
    let taken := { path with steps := path.steps.extract 0 depth }
    let left ← (← hole.reached.get)[pathKey path.negated taken.steps step.tactic]?.getDM do
      let left ← goals.flatMapM fun goal => do
        let candidate ← IO.ofExcept (parseCandidate goal step.tactic)
        if let some objection := rules.objection? ⟨0, step.tactic.utf8ByteSize⟩ candidate.stx then
          throw (.userError objection)
        match ← goal.run candidate step.tactic 0 cancel with
        | .ok ran => pure ran.goals
        | .error error => throw (.userError (← error.toString))
      hole.remember taken step.tactic left
      pure left
    let some goal := left[step.goal]? | throw (.userError "a step no longer leaves this goal")
    goals := #[goal]
  return goals

/-- A disproof is never written, so it meets the kernel here instead of in the gate. -/
private def checkDisproof (goal : Goal) (ran : Ran) : IO Unit := do
  let some type := ran.statements.back? | return
  if ran.proof.hasSorry then throw (.userError "the disproof uses `sorry`")
  let name := `_amends_disproof
  let levelParams := (collectLevelParams {} ran.proof).params.toList
  let disproof := ConstantInfo.thmInfo { name, levelParams, type, value := ran.proof }
  replayInKernel goal.core.env ((constantsAdded goal.core.env ran.env).insert name disproof)

structure AttemptRequest extends GoalPath where
  candidate : String
  /-- In thousands, as `maxHeartbeats` counts them; 0 takes the file's limit. -/
  heartbeats : Nat
  /-- Whether anyone will read the goals and the error. Printing costs more than most tactics. -/
  explain : Bool
  deriving FromJson

def Goal.print (goal : Goal) (cancel : IO.CancelToken) : IO String :=
  goal.inspect cancel (return toString (← ppGoal goal.id))

/-- `base`, or the first of `base'`, `base₁`, `base₂`, … that is not taken. -/
def unusedName (taken : Array String) (base : String) : String :=
  let endings := ["", "'"] ++ (List.range 60).map fun index => (index + 1).toSubscriptString
  (endings.map (base ++ ·)).find? (!taken.contains ·) |>.getD base

/-- What a person might call a variable or a hypothesis that Lean has named. -/
def plainName (declaration : LocalDecl) : MetaM String := do
  let given := declaration.userName.eraseMacroScopes.toString
  if ← isProof declaration.toExpr then
    return if given.endsWith "ih" then "ih" else if given.startsWith "h" then given else "h"
  return if given.front == '_' || given.contains '.' then "x" else given

/-- The arguments of `rename_i` that make all of the context accessible. -/
private def missingNames : MetaM (Array String) := do
  let locals ← visibleLocals
  let mut taken ← locals.filterMapM accessibleName?
  let mut names := #[]
  for declaration in locals do
    if (← accessibleName? declaration).isSome then continue
    if (← isClass? declaration.type).isSome then
      unless names.isEmpty do names := names.push "_"
    else
      let name := unusedName taken (← plainName declaration)
      (taken, names) := (taken.push name, names.push name)
  return names

private def Goal.summary (goal : Goal) (explain : Bool) (cancel : IO.CancelToken) : IO Json := do
  let text ← if explain then goal.print cancel else pure ""
  goal.inspect cancel do
    let types ← goalTypes goal.id
    let locals := (← getLCtx).getFVars
    let names := (← visibleLocals).map (·.userName.eraseMacroScopes)
    let fingerprint := hash (types.map (·.abstract locals), names)
    return json% {
      text: $text, fingerprint: $fingerprint.toNat, entangled: $(types.any (·.hasExprMVar)),
      size: $(← types.foldlM (fun sum type => return sum + (← type.numObjs)) 0),
      isFalse: $(types.back?.any (·.cleanupAnnotations.isFalse)),
      tag: $((← goal.id.getTag).eraseMacroScopes.toString), unnamed: $(← missingNames) }

/-- The declarations that a proof uses, looking through the auxiliary ones that it made. -/
private partial def namesUsed (before after : Environment) (proof : Expr) : Array String :=
  proof.getUsedConstants.flatMap fun name =>
    match before.contains name, after.find? name with
    | false, some (.thmInfo info) => namesUsed before after info.value |>.push (displayName name)
    | _, _ => #[displayName name]

private def attemptAs (parse : Goal → String → Except String Candidate) (hole : Hole)
    (request : AttemptRequest) (rules : Rules) (cancel : IO.CancelToken) : IO Json := do
  let source := request.candidate
  let mut left := #[]
  let mut suggestions := #[]
  let mut assumed := #[]
  let mut uses := #[]
  let mut isTerm := false
  let mut recurses := false
  for goal in ← hole.follow request.toGoalPath rules cancel do
    let candidate ← match parse goal source with
      | .ok candidate => pure candidate
      | .error error => return json% { outcome: "unparsed", message: $error }
    if let some objection := rules.objection? ⟨0, source.utf8ByteSize⟩ candidate.stx then
      return json% { outcome: "rejected", message: $objection }
    let limit := if request.heartbeats == 0 then maxHeartbeats.get goal.context.options
      else request.heartbeats
    let start ← IO.getNumHeartbeats
    let ran ← match ← goal.run candidate source limit cancel with
      | .ok ran => pure ran
      | .error error =>
        let isSpent := (← IO.getNumHeartbeats) - start ≥ limit * 1000
        let message ← if request.explain then error.toString
          else pure (if isSpent then "out of heartbeats"
            else if error.hasTag (· == `runtime.maxRecDepth) then "too deep" else "")
        return json% { outcome: "failed", message: $message }
    if ran.goals.isEmpty then
      if request.negated then checkDisproof goal ran
      assumed := assumed ++ assumptions ran.env rules ran.proof.getUsedConstants ran.statements
      uses := uses ++ namesUsed goal.core.env ran.env ran.proof
    let locals := (goal.context.mctx.getDecl goal.id).lctx
    recurses := recurses || ran.proof.hasAnyFVar fun id => (locals.find? id).any (·.isAuxDecl)
    left := left ++ ran.goals
    suggestions := suggestions ++ ran.suggestions.map fun (span, text) => json% { span: $span, text: $text }
    isTerm := candidate.isTerm
  unless left.isEmpty do hole.remember request.toGoalPath source left
  return json% {
    outcome: "ran", goals: $(← left.mapM (·.summary request.explain cancel)), isTerm: $isTerm,
    suggestions: $suggestions, assumes: $(assumed.map displayName), uses: $uses,
    recurses: $recurses }

/-- Automation writes only tactics. Anyone else, who wants an explanation, may have meant a term. -/
def attempt (hole : Hole) (request : AttemptRequest) (rules : Rules) (cancel : IO.CancelToken) :
    IO Json := do
  let closes (result : Json) := result.getObjValD "goals" == .arr #[]
  let result ← attemptAs parseCandidate hole request rules cancel
  if closes result || !request.explain then return result
  let goals ← hole.follow request.toGoalPath rules cancel
  unless ← goals.allM (isAlsoTerm · request.candidate cancel) do return result
  let asTerm ← attemptAs parseTerm hole request rules cancel
  return if closes asTerm then asTerm else result

/-- Builds the index behind `exact?`. Cancelling that would throw the work away. -/
def warmLibrarySearch (goal : Goal) : IO Unit := do
  goal.inspect (← IO.CancelToken.new) (discard (LibrarySearch.libSearchFindDecls (mkConst ``True)))

end Amends
