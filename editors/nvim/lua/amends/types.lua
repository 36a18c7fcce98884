---@meta
-- The parts of the protocol that the plugin reads. A null arrives as nil.

---@class amends.Run
---@field id integer
---@field workflow string
---@field title string
---@field uri string
---@field range? lsp.Range
---@field phase "waiting"|"running"|"paused"|"approval"|"ready"|"done"|"ended"|"failed"|"resumable"
---@field status string
---@field message string
---@field actions lsp.Command[]
---@field isSteerable boolean
---@field isAutonomous boolean
---@field approval? { summary: string, plan: string }
---@field hints { text: string, isRead: boolean }[]
---@field proposal? string
---@field revision integer

---@class amends.Total
---@field active integer
---@field needYou integer
---@field status string

---@class amends.Node
---@field id string
---@field parent? string
---@field kind "step"|"planner"|"worker"|"verifier"|"tool"|"call"
---@field state "running"|"done"|"failed"
---@field label string
---@field summary string
---@field input string
---@field reasoning string
---@field text string

---@class amends.Section
---@field title string
---@field markdown string
---@field origin "lean"|"model"|"other"

---@class amends.Item
---@field name string
---@field summary string
---@field text string
---@field isChecked boolean
---@field insert lsp.Command

---@class amends.Model
---@field name string
---@field detail string
---@field keyVariable? string
---@field hasKey boolean
---@field needsUrl boolean

---@class amends.Hit
---@field name string
---@field signature string
---@field import? string
---@field has_sorry boolean

---@class amends.Diff
---@field run integer
---@field title string
---@field uri string
---@field after string
