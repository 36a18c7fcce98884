import Attempt

/-! Lists the theorems in scope with the constants of their statements, for Rust to rank. -/

namespace Amends
open Lean Meta

/-- `src/catalog.rs` has the same number. -/
def symbolOf (name : Name) : Nat := (name.hash % (1 <<< 20)).toNat

/-- Instances and classes differ between a general theorem and a goal that it fits. -/
def isMeaningful (env : Environment) (name : Name) : Bool :=
  !isInstanceCore env name && !isClass env name && name != ``autoParam && !name.hasMacroScopes

/-- The sides of an equation or an equivalence. -/
def sides? (e : Expr) : Option (Expr × Expr) :=
  if e.isEq || e.isAppOfArity ``Iff 2 then some (e.appFn!.appArg!, e.appArg!) else none

/-- The constants of a statement, each with a bit for left side, right side and hypotheses. -/
private def partsOf (type : Expr) : Array (Name × Nat) := Id.run do
  let mut conclusion := type
  let mut binders := #[]
  while conclusion.isForall do
    unless conclusion.binderInfo.isInstImplicit do binders := binders.push conclusion.bindingDomain!
    conclusion := conclusion.bindingBody!
  let (left, right) := (sides? conclusion).getD (conclusion, .sort 0)
  let mut parts := left.getUsedConstants.map (·, 1)
  for (e, bit) in [(right, 2), (mkAppN (.sort 0) binders, 4)] do
    for name in e.getUsedConstants do
      parts := match parts.findIdx? (·.1 == name) with
        | some index => parts.modify index fun (name, bits) => (name, bits + bit)
        | none => parts.push (name, bit)
  return parts

private def addEntry (env : Environment) (module : Nat) (listing : String) (info : ConstantInfo) :
    String := Id.run do
  -- A module hides its proofs, which makes its theorems look like axioms.
  unless info.isTheorem || info matches .axiomInfo _ && wasOriginallyTheorem env info.name do
    return listing
  let name := privateToUserName info.name
  let isMade := name.isInternalDetail || isReservedName env info.name ||
    name matches .str _ "injEq" | .str _ "sizeOf_spec"
  if isMade || LazyDiscrTree.blacklistInsertion env info.name || Linter.isDeprecated env info.name then
    return listing
  let mut listing := (listing ++ toString module).push '\t'
  for (constant, bits) in partsOf info.type do
    if isMeaningful env constant then
      listing := (listing ++ toString (symbolOf constant * 8 + bits)).push ' '
  return (listing.push '\t' ++ name.toString).push '\n'

def importedCatalog (env : Environment) : Json := Id.run do
  let env := env.setExporting false
  let mut listing := ""
  for data in env.header.moduleData, module in [0:env.header.moduleData.size] do
    listing := data.constants.foldl (addEntry env module) listing
  return json% { modules: $(env.header.moduleNames.map (·.toString)), theorems: $listing }

def catalogAbove (env : Environment) : Json :=
  let env := env.setExporting false
  let add listing _ info := addEntry env 0 listing info
  json% { modules: [], theorems: $(env.toKernelEnv.constants.foldStage2 add "") }

end Amends
