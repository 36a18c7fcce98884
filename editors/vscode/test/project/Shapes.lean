def area (width height : Nat) : Nat := width * height

/-- Turning a rectangle keeps its area. -/
theorem area_turned (width height : Nat) : area width height = area height width :=
  Nat.mul_comm width height

/-- A flat rectangle. <img src="x"> ![picture](x.png) [Click](command:workbench.action.files.newUntitledFile) -/
theorem area_flat (width : Nat) : area width 0 = 0 := rfl
