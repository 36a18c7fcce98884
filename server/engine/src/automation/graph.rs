//! Goals and the steps between them. A goal needs one of its steps, and a step all of its goals.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use amends_lean::{Facts, GoalLeft, GoalPath, Ran};

use super::script::{Case, Script, Style};
use super::step::{Source, Step, Tactic};

/// What can be done for a goal.
#[derive(Debug, Clone)]
pub enum Job {
    Try(Step),
    /// Asks what the goal is made of.
    Look,
    /// Asks what the file and its imports have to offer.
    Consult(Arc<Facts>),
    /// Thinks of counterexamples.
    Doubt,
    /// Runs a disproof, which would show what the second text says.
    Refute(String, String),
}

pub struct Edge {
    pub tactic: Tactic,
    pub source: Source,
    pub uses: Vec<String>,
    /// Whether it leans on something unproved.
    pub leans: bool,
    descent: f32,
    /// The goals that it leaves, in Lean's order.
    goals: Vec<(usize, GoalLeft)>,
}

impl Edge {
    pub fn is_closing(&self) -> bool {
        self.goals.is_empty()
    }
}

pub struct Node {
    pub path: GoalPath,
    /// The hole's own goals are at depth 1, below a node that stands for all of them.
    pub depth: usize,
    goal: GoalLeft,
    /// Of the cheapest way here; infinite while nothing needs this goal.
    cost: f32,
    /// The cheapest last.
    jobs: Vec<(f32, Job)>,
    offered: HashSet<String>,
    edges: Vec<Edge>,
    proof: Option<usize>,
}

pub struct Graph {
    nodes: Vec<Node>,
    by_fingerprint: HashMap<u64, usize>,
}

pub const ROOT: usize = 0;

impl Node {
    fn new(path: GoalPath, depth: usize, goal: GoalLeft) -> Node {
        let (jobs, offered, edges) = Default::default();
        Node { path, depth, goal, cost: f32::INFINITY, jobs, offered, edges, proof: None }
    }
}

impl Graph {
    pub fn new() -> Graph {
        let root = Node { cost: 0.0, ..Node::new(GoalPath::root(), 0, GoalLeft::default()) };
        Graph { nodes: vec![root], by_fingerprint: HashMap::new() }
    }

    pub fn node(&self, node: usize) -> &Node {
        &self.nodes[node]
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The goals of the hole itself.
    pub fn own_goals(&self) -> Vec<usize> {
        (0..self.nodes.len()).filter(|&node| self.nodes[node].depth == 1).collect()
    }

    pub fn is_proved(&self, node: usize) -> bool {
        self.nodes[node].proof.is_some()
    }

    pub fn queue(&mut self, node: usize, cost: f32, job: Job) {
        let jobs = &mut self.nodes[node].jobs;
        jobs.insert(jobs.partition_point(|(other, _)| *other > cost), (cost, job));
    }

    /// Queues a step, unless this goal has had it with the usual limits.
    pub fn offer(&mut self, node: usize, step: Step) {
        if self.nodes[node].offered.insert(step.tactic.to_string()) || step.is_repeated {
            self.queue(node, step.cost, Job::Try(step));
        }
    }

    pub fn has_job(&self, ceiling: f32) -> bool {
        self.nodes.iter().any(|node| node.jobs.last().is_some_and(|it| node.cost + it.0 < ceiling))
    }

    /// The cheapest job of all that cost less than `ceiling`, with its goal and its own cost.
    pub fn next(&mut self, ceiling: f32) -> Option<(usize, f32, Job)> {
        let (mut best, mut lowest) = (None, ceiling);
        for (index, node) in self.nodes.iter().enumerate() {
            if node.cost < lowest
                && let Some((cost, _)) = node.jobs.last()
                && node.cost + cost < lowest
            {
                (best, lowest) = (Some(index), node.cost + cost);
            }
        }
        let (cost, job) = self.nodes[best?].jobs.pop()?;
        Some((best?, cost, job))
    }

    /// Records what `step` left at `from`. Returns those goals, each with whether it is new.
    pub fn connect(&mut self, from: usize, step: &Step, ran: Ran) -> Vec<(usize, bool)> {
        let (text, mut goals, mut reached) = (step.tactic.to_string(), Vec::new(), Vec::new());
        for (index, left) in ran.goals.into_iter().enumerate() {
            let node = *self.by_fingerprint.entry(left.fingerprint).or_insert(self.nodes.len());
            reached.push((node, node == self.nodes.len()));
            if node == self.nodes.len() {
                let mut path = self.nodes[from].path.then(&text, index);
                if !left.unnamed.is_empty() {
                    path = path.then(&format!("rename_i {}", left.unnamed.join(" ")), 0);
                }
                self.nodes.push(Node::new(path, self.nodes[from].depth + 1, left.clone()));
            }
            goals.push((node, left));
        }
        let descent = self.descent(from, step, &goals);
        let is_proof = goals.iter().all(|(node, _)| self.is_proved(*node));
        let (tactic, source, leans) = (step.tactic.clone(), step.source, !ran.assumes.is_empty());
        self.nodes[from].edges.push(Edge { tactic, source, uses: ran.uses, leans, descent, goals });
        match is_proof {
            true => self.settle(),
            false => self.spread(from, self.nodes[from].edges.len() - 1),
        }
        reached
    }

    /// A step that makes the goal smaller is likelier to be right than one that makes it larger.
    fn descent(&self, from: usize, step: &Step, goals: &[(usize, GoalLeft)]) -> f32 {
        let (before, given) = (&self.nodes[from].goal, step.descent.unwrap_or_default());
        let largest = goals.iter().map(|(_, goal)| goal.size).max().unwrap_or(1);
        if from == ROOT || given < 0.2 {
            return given;
        }
        let growth = (2.0 * (largest as f32 / before.size.max(1) as f32).ln()).clamp(-0.6, 1.0);
        let is_lost = !before.is_false
            && step.source != Source::Structure
            && goals.iter().any(|(_, goal)| goal.is_false);
        (given + growth).max(0.3) + if is_lost { 2.0 } else { 0.0 }
    }

    /// Passes a goal's cost on through one of its steps. Only the smallest open goal of a step is
    /// worked on, as the others are worth nothing without it.
    fn spread(&mut self, from: usize, edge: usize) {
        let Edge { goals, descent, .. } = &self.nodes[from].edges[edge];
        let open = || goals.iter().filter(|(node, _)| !self.is_proved(*node));
        let Some(&(next, _)) = open().min_by_key(|(_, goal)| goal.size) else { return };
        let (left, done) = (open().count(), goals.len() - open().count());
        let mut cost = self.nodes[from].cost;
        if from != ROOT {
            cost += descent * if done > 0 { 0.7 } else { 1.0 } + 0.3 * (left as f32).ln();
        }
        if cost < self.nodes[next].cost {
            self.nodes[next].cost = cost;
            (0..self.nodes[next].edges.len()).for_each(|edge| self.spread(next, edge));
        }
    }

    /// Works out which goals are proved, and what the others now cost.
    fn settle(&mut self) {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for index in (0..self.nodes.len()).rev() {
                let is_proof = |edge: &Edge| edge.goals.iter().all(|(it, _)| self.is_proved(*it));
                if !self.is_proved(index)
                    && let Some(edge) = self.nodes[index].edges.iter().position(is_proof)
                {
                    self.nodes[index].proof = Some(edge);
                    has_changed = true;
                }
            }
        }
        self.nodes.iter_mut().for_each(|node| node.cost = f32::INFINITY);
        self.nodes[ROOT].cost = 0.0;
        (0..self.nodes[ROOT].edges.len()).for_each(|edge| self.spread(ROOT, edge));
    }

    /// The goals in the proof of `node`, which must have one.
    fn proof_nodes(&self, node: usize) -> Vec<usize> {
        let below = self.proof(node).goals.iter().flat_map(|(it, _)| self.proof_nodes(*it));
        below.chain([node]).collect()
    }

    fn proof(&self, node: usize) -> &Edge {
        &self.nodes[node].edges[self.nodes[node].proof.expect("the goal is proved")]
    }

    /// Takes the present proof apart: drops its steps that `is_suspect` picks, or if there are none,
    /// its closing steps.
    pub fn withdraw(&mut self, is_suspect: impl Fn(&Edge) -> bool) {
        let mut nodes = self.proof_nodes(ROOT);
        nodes.sort_unstable();
        nodes.dedup();
        let has_suspect = nodes.iter().any(|&node| is_suspect(self.proof(node)));
        nodes.retain(|&it| {
            if has_suspect { is_suspect(self.proof(it)) } else { self.proof(it).is_closing() }
        });
        for node in nodes {
            let node = &mut self.nodes[node];
            node.edges.remove(node.proof.expect("the goal is proved"));
        }
        self.nodes.iter_mut().for_each(|node| node.proof = None);
        self.settle();
    }

    pub fn script(&self, node: usize) -> Script {
        let Edge { tactic, source, uses, goals, .. } = self.proof(node);
        let case = |(node, goal): &(usize, GoalLeft)| Case {
            tag: goal.tag.clone(),
            names: goal.unnamed.clone(),
            script: self.script(*node),
        };
        Script {
            path: self.nodes[node].path.clone(),
            tactic: tactic.clone(),
            sources: vec![*source],
            uses: uses.clone(),
            cases: goals.iter().map(case).collect(),
            style: Style::Literal,
        }
    }
}
