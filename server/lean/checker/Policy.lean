import Document

/-!
What untrusted text may contain, checked on its syntax before any of it runs. This keeps such text
from running code; soundness rests on the audit and the kernel.
-/

namespace Amends
open Lean

/-- Rust owns the lists, because the fallback without this program applies them too. -/
structure Rules where
  /-- Keywords that may not appear. -/
  keywords : Array String
  /-- Names that may not appear, with or without a namespace. -/
  names : Array String
  /-- Prefixes of the options that may be set. -/
  options : Array String
  /-- Axioms that a proof may use. -/
  axioms : Array String
  /-- Whether the axioms behind native evaluation may be used too. -/
  native : Bool
  deriving FromJson

private def isOptionSetting (stx : Syntax) : Bool := stx[0].getAtomVal == "set_option"

/-- `+native`, `(native := …)`, or that field of a configuration. A variable may have the name. -/
private def isNativeSetting (stx : Syntax) : Bool :=
  [``Parser.Tactic.posConfigItem, ``Parser.Tactic.valConfigItem, ``Parser.Term.structInstLVal,
    `Lean.Parser.Term.posConfigItem, `Lean.Parser.Term.valConfigItem].contains stx.getKind &&
    stx.getArgs.any (·.getId == `native)

/-- The text of a search tactic, such as `exact?`, if `stx` is one. -/
def searchKeyword? (stx : Syntax) : Option String := do
  let keyword := stx[0].getAtomVal
  let isNamed := keyword.length > 2 && keyword.front.isAlpha
  if isNamed && keyword.contains '?' || ["hint", "show_term"].contains keyword then keyword else none

private def objection? (rules : Rules) (stx : Syntax) : Option String :=
  match stx with
  | .atom _ keyword =>
    let isCommand := keyword.length > 2 && keyword.front == '#' && !keyword.contains '['
    -- `unsafe` is also a harmless word in the rules of `aesop`; the term is refused below.
    if rules.keywords.contains keyword && keyword != "unsafe" || isCommand then
      some s!"`{keyword}` is not allowed in a proof"
    else none
  | .ident _ _ name _ =>
    match name.eraseMacroScopes with
    | .str _ last => if rules.names.contains last then some s!"`{last}` is not allowed" else none
    | _ => none
  | _ =>
    if stx.isOfKind ``Parser.Term.unsafe then some "`unsafe` is not allowed in a proof"
    else if !rules.native && isNativeSetting stx then some "native evaluation is not allowed"
    else if isOptionSetting stx then
      let option := stx[1].getId.toString
      if rules.options.any (option.startsWith ·) then none
      else some s!"the option `{option}` may not be set in a proof"
    else none

/-- The first objection to any part of `stx` that begins inside `span`. -/
partial def Rules.objection? (rules : Rules) (span : Span) (stx : Syntax) (final := false) :
    Option String := do
  let own ← Span.of? stx
  guard (own.overlaps span)
  let inner _ := stx.getArgs.findSome? (rules.objection? span · final)
  if own.start < span.start then inner ()
  else if let (true, some keyword) := (final, searchKeyword? stx) then
    s!"`{keyword}` searches for a proof; write what it finds instead"
  else Amends.objection? rules stx <|> inner ()

/-- The keyword of a declaration that has no attribute and no modifier beyond visibility. -/
def plainKeyword? (command : Syntax) : Option String := do
  let modifiers := command[0]
  guard (modifiers.isOfKind ``Parser.Command.declModifiers)
  guard <| modifiers.getArgs.all fun modifier => modifier.isNone || [``Parser.Command.docComment,
    ``Parser.Command.private, ``Parser.Command.public, ``Parser.Command.protected,
    ``Parser.Command.noncomputable].contains modifier[0].getKind
  return (← command[1].find? (·.isAtom)).getAtomVal

private inductive Shape where
  | enter (kind : Name)
  | leave
  | token (text : String)
  deriving BEq

private partial def outline (skip : Span) (found : Array Shape) (stx : Syntax) : Array Shape :=
  if (Span.of? stx).all skip.contains then found
  else match stx with
    | .node _ kind children => children.foldl (outline skip) (found.push (.enter kind)) |>.push .leave
    | .atom _ text => found.push (.token text)
    | _ => found.push (.token stx.getId.toString)

/-- Whether `new` is `old` with nothing but the hole replaced: no neighbour is swallowed or freed. -/
def replacesOnlyHole (old : Syntax) (hole : Hole) (new : Syntax) (proof : Span) : Bool :=
  let isWholeTerm stx := !stx.isOfKind nullKind && Span.of? stx == some proof
  outline hole.span #[] old == outline proof #[] new &&
    (hole.isTactic || (new.find? isWholeTerm).isSome)

end Amends
