import Lean

/-!
For the premise benchmark: prints theorems as goals, with what Lean's own selectors suggest.

The arguments are whether to run the selectors, the modules to import, `--`, and the theorems.
To run the selectors, import just the theorems' own module: they cache what they have seen.
-/

open Lean Meta LibrarySuggestions

def toName (dotted : String) : Name :=
  (dotted.splitOn ".").foldl Name.mkStr .anonymous

def linesOf (name : Name) : MetaM (Nat × Nat) :=
  return (← findDeclarationRanges? name).elim (0, 0) fun ranges =>
    (ranges.range.pos.line, ranges.range.endPos.line)

/-- Each selector's suggestions, without the theorem itself or anything after it. -/
def suggestions (name : Name) (goal : MVarId) : MetaM (List (String × Array Name)) := do
  let env ← getEnv
  let some module := env.getModuleIdxFor? name | throwError "{name} is not imported"
  let start := (← linesOf name).1
  let own := env.header.moduleData[module.toNat]!.constNames
  let earlier ← own.filterM fun other => do
    let last := (← linesOf other).2
    return 0 < last && last < start
  let isVisible (other : Name) := env.getModuleIdxFor? other != some module || earlier.contains other
  -- Ask for more until enough remain when the hidden ones are gone.
  let run (selector : Selector) : MetaM (Array Name) := do
    let mut visible := #[]
    for count in [64, 128, 64 + own.size] do
      let all := (← selector goal { maxSuggestions := count }).map (·.name)
      visible := all.filter isVisible
      if visible.size ≥ 36 || all.size < count then break
    return visible
  -- `currentFile` lists these in hash order. Latest first can only help it.
  let lemmas := earlier.filter fun other => !isDeniedPremise env other && wasOriginallyTheorem env other
  let dated ← lemmas.mapM fun other => return ((← linesOf other).1, other)
  let latest := (dated.qsort (·.1 > ·.1)).map (·.2)
  let thisFile : Selector := fun _ _ => return latest.map ({ name := ·, score := 1 })
  let found ← run (sineQuaNonSelector 1.5)
  let sineQuaNon : Selector := fun _ _ => return found.map ({ name := ·, score := 1 })
  return [
    ("Sine Qua Non", found),
    ("Sine Qua Non with the current file (Lean's default)", ← run (sineQuaNon.intersperse thisFile)),
    ("MePo", ← run (mepoSelector (useRarity := false))),
    ("MePo with rarity", ← run (mepoSelector (useRarity := true)))]

def printGoal (withSelectors : Bool) (name : Name) : MetaM Unit := do
  let root ← mkFreshExprSyntheticOpaqueMVar (← getConstInfo name).type
  let (_, goal) ← root.mvarId!.introNP (getIntrosSize (← root.mvarId!.getType))
  let printed ← withTheReader Core.Context ({ · with currNamespace := name.getPrefix }) (ppGoal goal)
  let selected ← if withSelectors then suggestions name goal else pure []
  IO.println <| Json.compress <| Json.mkObj [
    ("name", toString name), ("goal", toString printed),
    ("constants", toJson ((← goal.getConstants).toList.map toString)),
    ("selected", Json.mkObj (selected.map fun (selector, names) => (selector, toJson names)))]

unsafe def main (arguments : List String) : IO Unit := do
  let (modules, theorems) := (arguments.drop 1).span (· != "--")
  initSearchPath (← findSysroot)
  enableInitializersExecution
  let env ← importModules (modules.toArray.map ({ module := toName · })) {} (loadExts := true)
  let context : Core.Context := { fileName := "", fileMap := default, maxHeartbeats := 0 }
  let names := (theorems.drop 1).map toName |>.filter env.contains
  discard <| (names.forM (printGoal (arguments.head? == some "true"))).run'.toIO context { env }
