inductive Tree where
  | leaf
  | node (left : Tree) (value : Nat) (right : Tree)

namespace Tree

def mirror : Tree → Tree
  | leaf => leaf
  | node left value right => node right.mirror value left.mirror

def toList : Tree → List Nat
  | leaf => []
  | node left value right => left.toList ++ value :: right.toList

def size : Tree → Nat
  | leaf => 0
  | node left _ right => left.size + 1 + right.size

theorem mirror_mirror (t : Tree) : t.mirror.mirror = t := by
  sorry

theorem toList_mirror (t : Tree) : t.mirror.toList = t.toList.reverse := by
  sorry

theorem length_toList (t : Tree) : t.toList.length = t.size := by
  sorry

/-- The last element, with a proof that the index is in range. -/
def last (t : Tree) (h : 0 < t.size) : Nat := t.toList[t.size - 1]'sorry

end Tree
