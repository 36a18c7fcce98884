import Hole

/-! Texts, elaborated on demand, one command at a time, sharing what they have in common. -/

namespace Amends
open Lean Elab

def Span.contains (outer inner : Span) : Bool := outer.start ≤ inner.start && inner.stop ≤ outer.stop

def Span.overlaps (a b : Span) : Bool := a.start < b.stop && b.start < a.stop

/-- The result of one command. Any text with the same commands up to here can use it. -/
structure Elaborated where
  id : Nat
  /-- The command that ran before this one. -/
  parent : Nat
  stx : Syntax
  source : String
  /-- Positions in messages, holes and labels refer to this text, in which we start at `start`. -/
  map : FileMap
  start : Nat
  before : Command.State
  after : Command.State
  holes : IO.Ref (Option (Array Hole))

/-- A command at its place in one text. -/
structure Placed extends Elaborated where
  span : Span
  next : Parser.ModuleParserState
  parseErrors : Array Message
  parseMap : FileMap

/-- Converts an offset in the text that the command was elaborated from. -/
def Placed.here (command : Placed) (offset : Nat) : Nat := offset + command.span.start - command.start

def Placed.locate (command : Placed) (span : Span) : Span :=
  ⟨command.here span.start, command.here span.stop⟩

structure Note where
  span : Span
  severity : MessageSeverity
  data : MessageData

def Placed.notes (command : Placed) (cancel : IO.CancelToken) : IO (Array Note) := do
  let note (map : FileMap) (move : Span → Span) (message : Message) : Note :=
    { span := move ⟨offsetOf map message.pos, offsetOf map (message.endPos.getD message.pos)⟩,
      severity := message.severity, data := message.data }
  -- `warningAsError` turns the warning about `sorry` into an error, but it is no fault here.
  let messages := (← messagesOf command.after cancel).filter fun message =>
    !message.isSilent && !message.data.hasTag (· == `hasSorry)
  return command.parseErrors.map (note command.parseMap (·)) ++
    messages.map (note command.map command.locate)

def Placed.errors (command : Placed) (cancel : IO.CancelToken) : IO (Array Note) :=
  return (← command.notes cancel).filter (·.severity == .error)

def Placed.getHoles (command : Placed) (cancel : IO.CancelToken) : IO (Array Hole) := do
  if let some holes ← command.holes.get then return holes
  let mut holes := #[]
  if command.after.infoState.enabled then
    discard (messagesOf command.after cancel)
    holes ← findHoles command.stx (infoTreesOf command.after) command.before.scopes.head!.varUIds
  command.holes.set holes
  return holes

/-- The constants that a command gave the kernel, with the environment that holds them. -/
def Placed.additions (command : Placed) : Array (Environment × Std.HashMap Name ConstantInfo) :=
  let hasExample := (command.stx.find? (·.isOfKind ``Parser.Command.example)).isSome
  let examples :=
    if hasExample then (infoTreesOf command.after).foldl (· ++ exampleEnvironments ·) #[] else #[]
  (examples.push command.after.env).map fun env => (env, constantsAdded command.before.env env)

structure Document where
  key : String
  input : Parser.InputContext
  first : Parser.ModuleParserState
  commands : IO.Ref (Array Placed)
  /-- Held while a command is added. -/
  lock : Std.Mutex Unit

def Document.text (document : Document) : String := document.input.fileMap.source

/-- One file's imports, and the versions of its text that were used last. -/
structure Workspace where
  file : String
  initial : Command.State
  documents : IO.Ref (List Document)
  lastId : IO.Ref Nat

/-- Enough for a text, its edits in flight and a few sketches. Older ones are sent again. -/
private def documentsKept := 12

def Workspace.keep (workspace : Workspace) (document : Document) : IO Unit :=
  workspace.documents.modify fun documents =>
    (document :: documents.filter (·.key != document.key)).take documentsKept

def Workspace.find? (workspace : Workspace) (key : String) : IO (Option Document) :=
  return (← workspace.documents.get).find? (·.key == key)

/-- The commands of `other` that parse the same in `text`; the parser looks one command ahead. -/
private def unchangedCommands (other : Document) (text : String) : IO (Array Placed) := do
  let same := commonPrefixLength other.text text
  return ((← other.commands.get).takeWhile (·.next.pos.byteIdx < same)).pop

/-- A new document. It takes over no command that ends after `limit`. -/
def Workspace.create (workspace : Workspace) (key text : String) (limit := text.utf8ByteSize) :
    IO Document := do
  let input := Parser.mkInputContext text workspace.file (normalizeLineEndings := false)
  let (_, first, _) ← Parser.parseHeader input
  let mut commands := #[]
  for other in ← workspace.documents.get do
    -- Comparing texts is dear, and one with no more commands than these cannot offer more.
    if (← other.commands.get).size ≤ commands.size + 1 then continue
    let shared := (← unchangedCommands other text).takeWhile (·.span.stop ≤ limit)
    if shared.size > commands.size then commands := shared
  return { key, input, first, commands := ← IO.mkRef commands, lock := ← Std.Mutex.new () }

private def Workspace.reusable? (workspace : Workspace) (index parent : Nat) (stx : Syntax)
    (source : String) : IO (Option Elaborated) := do
  (← workspace.documents.get).findSomeM? fun other => do
    let some command := (← other.commands.get)[index]? | return none
    let same := command.parent == parent && command.source == source && command.stx.structEq stx
    return if same then some command.toElaborated else none

/-- Sees a command and its parse errors before it runs. Returns whether it is to be inspected. -/
abbrev Vet := Syntax → Array Message → IO Bool

private def Workspace.extend (workspace : Workspace) (document : Document) (vet : Vet)
    (cancel : IO.CancelToken) : IO Unit := do
  let commands ← document.commands.get
  let (parent, before, position) := match commands.back? with
    | some last => (last.id, last.after, last.next)
    | none => (0, workspace.initial, document.first)
  let (stx, next, log) := Parser.parseCommand document.input (parserContext before) position {}
  let inspected ← vet stx log.toArray
  let span := (Span.of? stx).getD ⟨position.pos.byteIdx, next.pos.byteIdx⟩
  let source := slice document.text span.start span.stop
  let reused := (← workspace.reusable? commands.size parent stx source).filter fun command =>
    !inspected || command.after.infoState.enabled
  let elaborated ← reused.getDM do
    let withInfo := inspected || (stx.find? fun s => isHole s || s.isOfKind ``guardMsgsCmd).isSome
    let after ← elaborateCommand document.input stx before withInfo cancel
    if inspected then
      try discard (messagesOf after cancel)
      catch error => cancelBackgroundWork after; throw error
    return { id := ← workspace.lastId.modifyGet fun id => (id + 1, id + 1), parent, stx, source,
             map := document.input.fileMap, start := span.start, before, after,
             holes := ← IO.mkRef none }
  document.commands.set <| commands.push
    { elaborated with span, next, parseErrors := log.toArray, parseMap := document.input.fileMap }

/-- The command at `index`, which is elaborated now if need be; none past the end of the text. -/
def Workspace.command? (workspace : Workspace) (document : Document) (index : Nat)
    (cancel : IO.CancelToken) (vet : Vet := fun _ _ => pure false) : IO (Option Placed) := do
  repeat
    let commands ← document.commands.get
    if index < commands.size || commands.back?.any (Parser.isTerminalCommand ·.stx) then break
    document.lock.atomically do
      if (← document.commands.get).size == commands.size then workspace.extend document vet cancel
  return (← document.commands.get)[index]?

/-- How many of the commands elaborated so far end, with their blanks, before `offset`. -/
def Document.commandsBefore (document : Document) (offset : Nat) : IO Nat := do
  let commands ← document.commands.get
  let mut (low, high) := (0, commands.size)
  while low < high do
    let middle := (low + high) / 2
    if commands[middle]?.any (·.next.pos.byteIdx < offset) then low := middle + 1 else high := middle
  return low

/-- The commands that overlap `span`, without elaborating any beyond it. -/
def Workspace.commandsIn (workspace : Workspace) (document : Document) (span : Span)
    (cancel : IO.CancelToken) (vet : Vet := fun _ _ => pure false) : IO (Array Placed) := do
  let mut found := #[]
  let mut index ← document.commandsBefore span.start
  repeat
    let some command ← workspace.command? document index cancel vet | break
    if command.span.overlaps span then found := found.push command
    if command.next.pos.byteIdx ≥ span.stop then break
    index := index + 1
  return found

def Workspace.holeAt (workspace : Workspace) (document : Document) (offset : Nat)
    (cancel : IO.CancelToken) : IO (Placed × Hole) := do
  for command in ← workspace.commandsIn document ⟨offset, offset + 1⟩ cancel do
    for hole in ← command.getHoles cancel do
      if command.here hole.span.start == offset then return (command, hole)
  throw (.userError "there is no hole at this position")

end Amends
