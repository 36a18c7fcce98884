import Lean
import Lean.Replay

/-! Every call into Lean that tends to change between releases. The other files avoid them. -/

namespace Amends
open Lean Elab

def slice (text : String) (start stop : Nat) : String :=
  String.Pos.Raw.extract text ⟨start⟩ ⟨stop⟩

def commonPrefixLength (a b : String) : Nat := (a.firstDiffPos b).byteIdx

/-- A half-open range of bytes. -/
structure Span where
  start : Nat
  stop : Nat
  deriving BEq, Inhabited, FromJson, ToJson

def Span.of? (stx : Syntax) : Option Span :=
  stx.getRange?.map fun range => ⟨range.start.byteIdx, range.stop.byteIdx⟩

def offsetOf (map : FileMap) (position : Position) : Nat := (map.ofPosition position).byteIdx

def exitNow : IO α := IO.Process.forceExit 0

/-- Waits for `task`, unless the request is cancelled first. -/
def waitFor (cancel : IO.CancelToken) (task : Task α) : IO α := do
  unless ← IO.hasFinished task do
    let cancelled ← IO.Promise.new (α := Unit)
    cancel.onSet (cancelled.resolve ())
    IO.waitAny [task.map (sync := true) fun _ => (), cancelled.result?.map (sync := true) fun _ => ()]
    if ← cancel.isSet then throw (.userError "cancelled")
  return task.get

/-- Loads a file's imports and options as `lean --setup` does. Works once in a process. -/
unsafe def loadHeader (input : Parser.InputContext) (setup : Json) : IO Command.State := do
  let setup : ModuleSetup ← IO.ofExcept (fromJson? setup)
  let (header, _, messages) ← Parser.parseHeader input
  setup.dynlibs.forM loadDynlib
  enableInitializersExecution
  let options := Elab.async.setIfNotSet setup.options.toOptions true
  let (env, messages) ← processHeaderCore (HeaderSyntax.startPos header)
    (HeaderSyntax.imports header) (setup.isModule || HeaderSyntax.isModule header) options messages
    input (leakEnv := true) (plugins := setup.plugins) (mainModule := setup.name)
    (package? := setup.package?) (arts := setup.importArts)
  if let some error := messages.toList.find? (·.severity == .error) then
    throw (.userError (← error.data.toString))
  -- Linters only matter on the commands that we inspect, which are those with info trees.
  Command.lintersRef.modify fun linters => linters.map fun linter =>
    { linter with run := fun stx => do if (← getInfoState).enabled then linter.run stx }
  return Command.mkState env {} (← Language.Lean.reparseOptions options)

def parserContext (state : Command.State) : Parser.ParserModuleContext :=
  let scope := state.scopes.head!
  { env := state.env, options := scope.opts, currNamespace := scope.currNamespace,
    openDecls := scope.openDecls }

/-- Elaborates one command. Its proof may still be running in `snapshotTasks` afterwards. -/
def elaborateCommand (input : Parser.InputContext) (stx : Syntax) (state : Command.State)
    (withInfo : Bool) (cancel : IO.CancelToken) : IO Command.State := do
  let state ← IO.mkRef
    { state with infoState := { enabled := withInfo }, snapshotTasks := #[], traceState := {} }
  let context : Command.Context :=
    { cmdPos := stx.getPos?.getD 0, fileName := input.fileName, fileMap := input.fileMap,
      snap? := none, cancelTk? := cancel }
  let run := (withLogging (Command.elabCommandTopLevel stx)) context state
  let (_, result) ← IO.FS.withIsolatedStreams run.toBaseIO
  if ← cancel.isSet then throw (.userError "cancelled")
  if let .error error := result then throw (.userError (← error.toMessageData.toString))
  state.get

def cancelBackgroundWork (state : Command.State) : BaseIO Unit :=
  state.snapshotTasks.forM (·.cancelRec)

/-- All of a command's messages. A theorem's errors arrive through its background tasks. -/
partial def messagesOf (state : Command.State) (cancel : IO.CancelToken) : IO (Array Message) :=
  state.snapshotTasks.foldlM collect state.messages.toArray
where
  collect found (task : Language.SnapshotTask Language.SnapshotTree) := do
    let tree ← waitFor cancel task.task
    tree.children.foldlM collect (found ++ tree.element.diagnostics.msgLog.toArray)

def infoTreesOf (state : Command.State) : PersistentArray InfoTree :=
  state.infoState.substituteLazy.get.trees

/--
An info tree's own environment already holds the theorem being proved, so a search there proves it
from itself. This replaces the elaborator of `sorry` by one that also records the true environment.
-/
def recordEnvironmentAtSorry (env : Environment) : Environment :=
  let value : Term.TermElab := fun stx type? => do
    let node := InfoTree.node (.ofCommandInfo { elaborator := `amendsHook, stx }) {}
    pushInfoTree (.context (.commandCtx (← CommandContextInfo.save)) node)
    Meta.mkLabeledSorry (← type?.getDM Meta.mkFreshTypeMVar) (synthetic := false) (unique := true)
  Term.termElabAttribute.ext.addEntry env
    { key := ``Parser.Term.sorry, declName := `amendsHook, isBuiltin := false, value }

partial def recordedEnvironment? : InfoTree → Option Environment
  | .context (.commandCtx saved) (.node (.ofCommandInfo { elaborator := `amendsHook, .. }) _) =>
    saved.env
  | .context _ tree => recordedEnvironment? tree
  | .node _ children => children.findSome? recordedEnvironment?
  | _ => none

/-- The environments in which `example`s were checked, before Lean threw them away. -/
partial def exampleEnvironments : InfoTree → Array Environment
  | .context (.commandCtx saved) tree =>
    let name := saved.currNamespace ++ `_example
    let env := saved.env.setExporting false
    if env.contains name || env.contains (mkPrivateName env name) then #[env]
    else exampleEnvironments tree
  | .context _ tree => exampleEnvironments tree
  | .node _ children => children.foldl (· ++ exampleEnvironments ·) #[]
  | _ => #[]

/-- Where in the source the `sorry` at the head of `e` was written. -/
def sorryPosition? (e : Expr) : Option Position := do
  return (← (← Meta.isLabeledSorry? e).module?).range.pos

/-- The replacements that search tactics offer, with the text that each replaces. -/
partial def suggestionsIn (map : FileMap) : InfoTree → Array (Span × String)
  | .context _ tree => suggestionsIn map tree
  | .node (.ofCustomInfo custom) _ =>
    (custom.value.get? Meta.Tactic.TryThis.TryThisInfo).toArray.map fun { edit, .. } =>
      let offset position := (map.lspPosToUtf8Pos position).byteIdx
      (⟨offset edit.range.start, offset edit.range.end⟩, edit.newText)
  | .node _ children => children.toArray.flatMap (suggestionsIn map)
  | _ => #[]

/-- The entries of `new`, but for the branches that it shares with `old`. -/
private partial def unshared (old new : PersistentHashMap.Node Name ConstantInfo) :
    Array (Name × ConstantInfo) :=
  if unsafe ptrEq old new then #[] else match new with
  | .collision names infos _ => names.zip infos
  | .entries entries => entries.zipIdx.flatMap fun
    | (.null, _) => #[]
    | (.entry name info, _) => #[(name, info)]
    | (.ref branch, index) =>
      let twin? := match old with
        | .entries twins => if let some (.ref twin) := twins[index]? then some twin else none
        | _ => none
      unshared (twin?.getD (.entries #[])) branch

/-- The constants of this file that the kernel has in `new` and had not in `old`. -/
def constantsAdded (old new : Environment) : Std.HashMap Name ConstantInfo :=
  let old := old.toKernelEnv
  let candidates := unshared old.constants.map₂.root new.toKernelEnv.constants.map₂.root
  .ofList (candidates.filter (old.find? ·.1 |>.isNone)).toList

/-- Has the kernel check `constants` afresh on top of `env`, whatever options were in force. -/
def replayInKernel (env : Environment) (constants : Std.HashMap Name ConstantInfo) : IO Unit := do
  let mut kernel := (← (Environment.ofKernelEnv env.toKernelEnv).replay constants).toKernelEnv
  -- `replay` passes over `partial` and `unsafe` definitions, which can hold proofs too.
  for safety in [DefinitionSafety.partial, .unsafe] do
    let group := constants.toList.filterMap fun
      | (_, .defnInfo value) => if value.safety == safety then some value else none
      | _ => none
    unless group.isEmpty do
      match kernel.addDeclCore 0 0 (.mutualDefnDecl group) none with
      | .ok next => kernel := next
      | .error error => throw (.userError (← (error.toMessageData {}).toString))

/-- Runs `action` with the given limits, in the scope that `context` describes. -/
def runIn (context : ContextInfo) (core : Core.State) (source : String) (heartbeats : Nat)
    (cancel : IO.CancelToken) (action : MetaM α) : IO (Except Exception (α × Core.State)) := do
  let options := Elab.async.set (maxHeartbeats.set context.options heartbeats) false
  let run := (withOptions (fun _ => options) (action.run' {} { mctx := context.mctx })).run
    { fileName := "candidate", fileMap := FileMap.ofString source, options,
      currNamespace := context.currNamespace, openDecls := context.openDecls,
      initHeartbeats := ← IO.getNumHeartbeats, maxHeartbeats := heartbeats * 1000,
      cancelTk? := cancel } core
  return (← IO.FS.withIsolatedStreams run.toBaseIO).2

/-- A state whose fresh names cannot clash with those that the file's elaboration made. -/
def freshState (env : Environment) : Core.State :=
  { env := env.setExporting false, ngen := { namePrefix := `_amends }, nextMacroScope := 1000000,
    infoState := { enabled := false } }

/-- Whether a value of this type does input and output when it is run, as a tactic does. -/
def isActionType (env : Environment) (type : Expr) (cancel : IO.CancelToken) : IO Bool := do
  let endsInEffect := Meta.withTransparency .all <|
    Meta.forallTelescopeReducing type (whnfType := true) fun _ result =>
      return [`EST.Out, `ST.Out, `EStateM.Result].any result.isAppOf
  let context : ContextInfo := { env, fileMap := default, ngen := {} }
  return (← runIn context (freshState env) "" 0 cancel endsInEffect).toOption.all (·.1)

end Amends
