import Facts
import Gate

/-! The checker's protocol: one JSON request a line, each run in a thread of its own, one reply a line. -/

namespace Amends
open Lean Elab Meta

private def field [FromJson α] (request : Json) (name : String) : IO α :=
  IO.ofExcept (request.getObjValAs? α name)

private def decode [FromJson α] (request : Json) : IO α := IO.ofExcept (fromJson? request)

/-- The text that a request names. It carries the text itself only after we said that we lack it. -/
private def Workspace.document (workspace : Workspace) (request : Json) (name := "document") :
    IO Document := do
  let key : String ← field request name
  let document ← (← workspace.find? key).getDM do
    let .ok text := (request.getObjValD "texts").getObjValAs? String key
      | throw (.userError "unknown document")
    workspace.create key text
  workspace.keep document
  return document

private def describeHole (command : Placed) (hole : Hole) (error? : Option String)
    (cancel : IO.CancelToken) : IO Json := do
  let isProposition ← hole.goals.allM fun goal => goal.inspect cancel do isProp (← goal.id.getType)
  return json% {
    span: $(command.locate hole.span),
    command: $command.span,
    isTactic: $hole.isTactic,
    isArgument: $(isArgument command.stx hole.span),
    isProposition: $isProposition,
    declaration: $(hole.goals[0]?.bind (·.context.parentDecl?) |>.map displayName),
    goals: $(← hole.goals.mapM (·.print cancel)),
    error: $error? }

/-- The holes that begin in a span; with `firstOnly`, just those of the first command that has any. -/
private def holes (workspace : Workspace) (request : Json) (cancel : IO.CancelToken) : IO Json := do
  let document ← workspace.document request
  let span : Span ← field request "span"
  let firstOnly : Bool ← field request "firstOnly"
  let mut found := #[]
  let mut index ← document.commandsBefore span.start
  repeat
    let some command ← workspace.command? document index cancel | break
    if command.span.overlaps span then
      for hole in ← command.getHoles cancel do
        unless (command.locate hole.span).overlaps span do continue
        let mut error? ← (← command.errors cancel)[0]?.mapM (·.data.toString)
        if hole.goals.isEmpty && error?.isNone then
          -- A `sorry` that is never reached, as in `first | rfl | sorry`, leaves nothing to prove.
          let used ← command.additions.flatMapM (sorriesIn command ·.2)
          unless used.contains (some (command.here hole.span.start)) do continue
          error? := "Lean records no goal for this `sorry`"
        if error?.isNone && command.additions.all (·.2.isEmpty) then
          error? := "it declares nothing, so the kernel would never see a proof"
        found := found.push (← describeHole command hole error? cancel)
    if command.next.pos.byteIdx ≥ span.stop || firstOnly && !found.isEmpty then break
    index := index + 1
  return toJson found

/-- Errors for the tactics in `untrusted` that gave up without a word, as `apply?` does. -/
private def silentSorries (command : Placed) (untrusted : Array Span) (cancel : IO.CancelToken) :
    IO (Array Note) := do
  if untrusted.isEmpty || !(← command.errors cancel).isEmpty then return #[]
  let written := (← command.getHoles cancel).map (command.here ·.span.start)
  let offsets := (← command.additions.flatMapM (sorriesIn command ·.2)).filterMap id
  let silent := offsets.filter fun offset =>
    !written.contains offset && untrusted.any (·.contains ⟨offset, offset + 1⟩)
  return silent.take 1 |>.map fun offset =>
    { span := ⟨offset, offset + 1⟩, severity := .error, data := "this gave up and left a `sorry`" }

private def describeNotes (commands : Array Placed) (untrusted : Array Span)
    (cancel : IO.CancelToken) : IO Json :=
  toJson <$> commands.flatMapM fun command => do
    let notes := (← silentSorries command untrusted cancel) ++ (← command.notes cancel)
    notes.mapM fun note => return json% {
      span: $note.span, severity: $note.severity, text: $(← note.data.toString),
      broken: $(if note.severity == .error then brokenSteps? command note else none) }

/-- The axioms of each declaration in a span. -/
private def describeAxioms (commands : Array Placed) : Json :=
  toJson <| commands.flatMap fun command => command.additions.flatMap fun (env, constants) =>
    -- `native_decide` gives its axiom a place in the text, but nobody wrote it.
    let isWritten name := (declRangeExt.find? env name).isSome && !name.components.contains `_native
    constants.keysArray.filter isWritten |>.map fun name =>
      json% { declaration: $(displayName name), axioms: $((axiomsOf env name).map (·.toString)) }

private def verdict (result : GateM Json) : IO Json := do
  match ← result.run with
  | .ok value => return json% { Ok: $value }
  | .error refusal => return json% { Err: $refusal }

private def handle (workspace : Workspace) (request : Json) (cancel : IO.CancelToken) : IO Json := do
  let operation : String ← field request "op"
  if operation == "holes" then return ← holes workspace request cancel
  let document ← workspace.document request
  let inSpan : IO (Array Placed) := do workspace.commandsIn document (← field request "span") cancel
  match operation with
  | "notes" => describeNotes (← inSpan) #[] cancel
  | "axioms" => return describeAxioms (← inSpan)
  | "confirm" =>
    let edited ← workspace.document request "edited"
    verdict (confirm workspace document edited (← decode request) cancel *> pure .null)
  | _ =>
    let (command, hole) ← workspace.holeAt document (← field request "hole") cancel
    let rules : Rules ← field request "rules"
    match operation with
    | "attempt" => attempt hole (← decode request) rules cancel
    | "facts" =>
      let explain ← field request "explain"
      let goals ← hole.follow (← decode request) rules cancel
      let lemmas ← (← hole.lemmas.get).getDM (IO.lazyPure fun _ => lemmasIn command.before.env rules)
      hole.lemmas.set lemmas
      toJson <$> goals.mapM (·.facts lemmas explain cancel)
    | "outlook" =>
      toJson <$> (← hole.follow (← decode request) rules cancel).mapM (·.facts #[] false cancel)
    | "imported" => return importedCatalog command.before.env
    | "above" => return catalogAbove command.before.env
    | "probe" =>
      let wanted ← field request "wanted"
      toJson <$> (← hole.follow (← decode request) rules cancel).flatMapM (·.probe wanted cancel)
    | "warm" => hole.goals[0]?.forM warmLibrarySearch; return .null
    | "draft" =>
      let request : SpliceRequest ← decode request
      verdict do
        let spliced ← splice workspace command hole request rules cancel
        describeNotes spliced.commands (#[request.helpers] ++ request.proof.toArray) cancel
    | "audit" => verdict (audit workspace command hole (← decode request) rules cancel)
    | _ => throw (.userError s!"unknown operation {operation}")

private unsafe def openWorkspace (request : Json) : IO Workspace := do
  searchPathRef.set ((← field request "searchPath" : List String).map (⟨·⟩))
  let file ← field request "file"
  let input := Parser.mkInputContext (← field request "text") file
  let state ← loadHeader input (request.getObjValD "setup")
  return { file, initial := { state with env := recordEnvironmentAtSorry state.env },
           documents := ← IO.mkRef [], lastId := ← IO.mkRef 0 }

/-- Where each idle thread waits for its next job. -/
private abbrev Idle := IO.Ref (List (IO.Promise (IO Unit)))

/-- A new thread starts with a cold stack and heap, which costs more than most tactics do. -/
private def runInThread (idle : Idle) (job : IO Unit) : IO Unit := do
  if let some waiting ← idle.modifyGet fun all => (all.head?, all.tail) then
    return ← waiting.resolve job
  discard <| IO.asTask (prio := .dedicated) do
    job
    repeat
      let next ← IO.Promise.new
      idle.modify (next :: ·)
      (← IO.wait next.result?).getD (pure ())

unsafe def serve : IO Unit := do
  let idle : Idle ← IO.mkRef []
  let input ← IO.getStdin
  let output ← Std.Mutex.new (← IO.getStdout)
  let reply (id : Nat) (action : IO Json) : IO Unit := do
    let line := match ← action.toBaseIO with
      | .ok value => json% { id: $id, result: $value }
      | .error error => json% { id: $id, error: $(toString error) }
    output.atomically do (← get).putStrLn line.compress; (← get).flush
  let workspace ← IO.mkRef none
  let running ← IO.mkRef ({} : Std.HashMap Nat IO.CancelToken)
  repeat
    let line ← input.getLine
    -- Our parent is gone or done. Do not wait for threads that may never stop.
    if line.isEmpty then exitNow
    let request ← IO.ofExcept (Json.parse line)
    let id : Nat ← field request "id"
    match ← field request "op" with
    | "cancel" => (← running.get)[id]?.forM fun (cancel : IO.CancelToken) => cancel.set
    | "load" => reply id do workspace.set (some (← openWorkspace request)); return .null
    | _ =>
      let some workspace ← workspace.get | throw (IO.userError "nothing is loaded")
      let cancel ← IO.CancelToken.new
      running.modify (·.insert id cancel)
      runInThread idle do
        reply id (handle workspace request cancel)
        running.modify (·.erase id)

end Amends

unsafe def main : IO Unit := Amends.serve
