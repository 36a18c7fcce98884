import Lean

/-!
Lists the declarations of compiled modules for the search index.

The first line of input is a `Request`. The output is a line of JSON for each module, in order.
-/

open Lean Meta

structure Wanted where
  name : String
  /-- Declarations that were read from the source text, whose statements need no printing. -/
  written : Array String
  deriving FromJson

structure Request where
  searchPath : Array String
  modules : Array Wanted
  deriving FromJson

def toName (dotted : String) : Name :=
  (dotted.splitOn ".").foldl Name.mkStr .anonymous

/-- Whether Lean made this constant for its own use. -/
def isInternal (env : Environment) (constant : Name) : Bool :=
  let name := privateToUserName constant
  let boilerplate := ["inj", "injEq", "sizeOf_spec", "noConfusionType", "ctorIdx", "toCtorIdx",
    "ctorElim", "ctorElimType", "elim", "ofNat_ctorIdx", "below", "brecOn", "rec", "go", "eq"]
  let ofType := match constant with
    | .str parent last => boilerplate.contains last && (findRange constant).isNone &&
        (env.find? parent).any fun | .ctorInfo _ | .inductInfo _ => true | _ => false
    | _ => true
  name.isInternalDetail || name.hasMacroScopes || ofType || isReservedName env constant
    || isAuxRecursor env constant || isNoConfusion env constant || isRecCore env constant
    || name.anyS (["brecOn", "below", "congr_simp", "formatter", "parenthesizer"].contains ·)
    || (env.find? constant).any fun info =>
      info.type.isConstOf ``ParserDescr || info.type.isConstOf ``TrailingParserDescr
where
  findRange (constant : Name) := declRangeExt.find? (level := .server) env constant

abbrev ListM := StateRefT (Std.HashMap Name (Array String)) MetaM

def valueOf (info : ConstantInfo) : Array Name :=
  (info.value? (allowOpaque := true)).map (·.getUsedConstants) |>.getD #[]

/-- The indexed constants behind a reference: itself, or what an auxiliary proof refers to. -/
partial def behind (constant : Name) : ListM (Array String) := do
  if let some known := (← get)[constant]? then return known
  modify (·.insert constant #[])
  let env ← getEnv
  let mut found := #[]
  if !isInternal env constant then
    unless ← isInstance constant do found := #[toString (privateToUserName constant)]
  else if isReservedName env constant then
    found ← behind constant.getPrefix
  else if let some info@(.thmInfo _) := env.find? constant then
    found := (Std.HashSet.ofArray (← (valueOf info).flatMapM behind)).toArray
  modify (·.insert constant found)
  return found

def kindOf (info : ConstantInfo) : MetaM String := do
  let env ← getEnv
  if ← isInstance info.name then return "instance"
  if env.isProjectionFn info.name then return "field"
  return match info with
    | .thmInfo _ => "theorem"
    | .axiomInfo _ => "axiom"
    | .ctorInfo _ => "constructor"
    | .inductInfo _ =>
      if isClass env info.name then "class"
      else if isStructure env info.name then "structure" else "inductive"
    | _ => "definition"

/-- The binders and type. A printer that fails must not lose the declaration. -/
def signatureOf (name : Name) : MetaM String := withCurrHeartbeats do
  let print := do
    let text := (← PrettyPrinter.ppSignature name).fmt.pretty 1000000
    -- The name comes first, with its universes, and `.{u, v}` has a blank in it.
    let last := if (← getConstInfo name).levelParams.isEmpty then ' ' else '}'
    return ((text.dropWhile (· != last)).drop 1).toString
  tryCatchRuntimeEx print fun _ => return ""

def describe (info : ConstantInfo) (written : Std.HashSet String) : ListM Json := do
  let env ← getEnv
  let name := toString (privateToUserName info.name)
  let range := (← findDeclarationRanges? info.name).map (·.range)
  let list (constants : Array Name) : ListM Json :=
    return " ".intercalate (← constants.flatMapM behind).toList
  let signature ← if written.contains name then pure none else some <$> signatureOf info.name
  return Json.mkObj [
    ("name", name), ("kind", ← kindOf info), ("signature", toJson signature),
    ("doc", toJson (← findSimpleDocString? env info.name)),
    ("lines", toJson (range.map fun range => (range.pos.line, range.endPos.line))),
    ("is_private", isPrivateName info.name), ("is_deprecated", Linter.isDeprecated env info.name),
    ("replacement", toJson ((Linter.getDeprecatedNewName env info.name).map toString)),
    ("is_simp", (← getSimpTheorems).isLemma (.decl info.name)),
    ("mentions", ← list info.type.getUsedConstants), ("uses", ← list (valueOf info))]

def listModule (wanted : Wanted) : ListM Unit := do
  let env ← getEnv
  let some index := env.getModuleIdx? (toName wanted.name) | throwError "{wanted.name} is missing"
  let written := Std.HashSet.ofArray wanted.written
  let constants := env.header.moduleData[index.toNat]!.constants.filter (!isInternal env ·.name)
  let output ← IO.getStdout
  output.putStrLn (Json.arr (← constants.mapM (describe · written))).compress
  output.flush

unsafe def main : IO Unit := do
  let request : Request ← IO.ofExcept (Json.parse (← (← IO.getStdin).getLine) >>= fromJson?)
  searchPathRef.set (request.searchPath.toList.map System.FilePath.mk)
  enableInitializersExecution
  let imports := request.modules.map fun wanted => { module := toName wanted.name : Import }
  let env ← importModules imports {} (loadExts := true) (leakEnv := true)
  let context : Core.Context := { fileName := "", fileMap := default }
  discard <| ((request.modules.forM listModule).run' {}).run'.toIO context { env }
