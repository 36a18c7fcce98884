//! Best-first search: keeps every core busy with the cheapest jobs of all open goals.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use amends_lean::{Attempt, Error, Facts, GoalPath, Hole, Limits, Ran, cores, last_name};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::OnceCell;

use super::graph::{Edge, Graph, Job, ROOT};
use super::knowledge::Knowledge;
use super::script::Script;
use super::step::{Source, Step, Tactic, mentions, rank_cost};
use super::{analogy, arithmetic, refute, structure, suggestions};
use crate::Result;

const STEP_TIME: Duration = Duration::from_secs(12);
/// Without the warm checker, every step also pays for the whole file.
const COLD_STEP_TIME: Duration = Duration::from_secs(120);
/// Nothing dearer is tried, so that a search on a small goal ends before its time does.
const CEILING: f32 = 9.0;
const COLD_CEILING: f32 = 2.1;
/// The first results are taken in the order of their jobs, so an easy hole always gets the same proof.
const JOBS_IN_ORDER: usize = 150;
const MAX_CASES: usize = 16;
/// A step that runs out of heartbeats gets this many times as many, later and once.
const SECOND_WIND: u64 = 6;

/// Runs one tactic. One that runs out of time, stack or memory gives none.
pub async fn run(
    hole: &Hole,
    path: &GoalPath,
    tactic: &str,
    heartbeats: u64,
) -> Result<Option<Attempt>> {
    let time = if hole.document().keeps_goals() { STEP_TIME } else { COLD_STEP_TIME };
    Ok(hole.try_out(path, tactic, Limits { time, heartbeats, explain: false }).await?)
}

pub enum Finding {
    Proof(Script),
    /// For which values the goal is false.
    Refutation(String),
}

enum Answer {
    Tried(Option<Attempt>),
    Looked(Box<Facts>),
    Steps(Vec<Step>),
    Doubts(Vec<(String, String)>),
}

/// What the jobs of one search share.
struct Workshop<'a> {
    hole: &'a Hole,
    without: &'a [Source],
    first: OnceCell<(GoalPath, Arc<Facts>)>,
    knowledge: OnceCell<Knowledge>,
}

impl Workshop<'_> {
    async fn perform(&self, job: Job, path: GoalPath, depth: usize) -> Result<Answer> {
        match self.answer(job, path, depth).await {
            // The checker has started again, and the other jobs can go on.
            Err(crate::Error::Lean(Error::Crashed(_) | Error::Checker(_))) if depth > 1 => {
                Ok(Answer::Steps(Vec::new()))
            }
            answer => answer,
        }
    }

    async fn answer(&self, job: Job, path: GoalPath, depth: usize) -> Result<Answer> {
        let hole = self.hole;
        Ok(match job {
            Job::Try(step) => {
                if step.tactic.name == "exact?" {
                    hole.warm_library_search().await?;
                }
                Answer::Tried(run(hole, &path, &step.tactic.to_string(), step.heartbeats).await?)
            }
            Job::Look => {
                Answer::Looked(hole.outlook(&path).await?.pop().unwrap_or_default().into())
            }
            Job::Consult(facts) => {
                let first = self.first.get_or_init(async || (path.clone(), facts.clone())).await;
                let gather = || Knowledge::gather(hole, &first.0, &first.1, self.without);
                let knowledge = self.knowledge.get_or_try_init(gather).await?;
                Answer::Steps(knowledge.steps(hole, &path, &facts, depth == 1).await?)
            }
            Job::Doubt => Answer::Doubts(refute::disproofs(hole, &path).await?),
            Job::Refute(disproof, _) => {
                Answer::Tried(run(hole, &GoalPath::negation(), &disproof, Step::HEARTBEATS).await?)
            }
        })
    }
}

pub struct Search<'a> {
    workshop: Arc<Workshop<'a>>,
    graph: Graph,
    /// Jobs that have begun and have not been taken in, by their number.
    running: BTreeMap<usize, (usize, f32, Job)>,
    begun: usize,
    /// Lean's own searches, which wait here so that they never take more than one core.
    waiting: VecDeque<(usize, f32, Job)>,
    /// Tactics that the file does not import.
    missing: HashSet<String>,
    /// Lemmas with which `simp` has looped. It would on other goals too.
    looping: HashSet<String>,
    /// How often each borrowed step has failed since it last worked. Many can never work here.
    failures: HashMap<String, usize>,
    /// When Lean's own searches get their turn, unless they have had it.
    last_resort: Option<Instant>,
    /// Unproved declarations that no step may use any more.
    shunned: Option<Vec<String>>,
    pub attempts: usize,
    pub timeouts: usize,
}

fn is_slow(job: &Job) -> bool {
    matches!(job, Job::Try(step) if step.tactic.keyword().ends_with('?'))
}

fn leans_on(edge: (&Tactic, bool), names: &[String]) -> bool {
    edge.1 || names.iter().any(|name| mentions(&edge.0.to_string(), last_name(name)))
}

impl<'a> Search<'a> {
    pub fn new(hole: &'a Hole, time: Duration, without: &'a [Source]) -> Search<'a> {
        let (first, knowledge) = Default::default();
        let mut search = Search {
            workshop: Arc::new(Workshop { hole, without, first, knowledge }),
            graph: Graph::new(),
            running: BTreeMap::new(),
            begun: 0,
            waiting: VecDeque::new(),
            missing: HashSet::new(),
            looping: HashSet::new(),
            failures: HashMap::new(),
            last_resort: hole.document().keeps_goals().then(|| Instant::now() + time / 3),
            shunned: None,
            attempts: 0,
            timeouts: 0,
        };
        if search.is_warm() {
            let each = Step::opening(Source::Standard, Tactic::parse("skip"), 0.0, 0.0);
            search.graph.offer(ROOT, each);
        } else {
            search.begin(ROOT);
        }
        search
    }

    fn is_warm(&self) -> bool {
        self.workshop.hole.document().keeps_goals()
    }

    pub fn goals(&self) -> usize {
        (self.graph.len() - 1).max(1)
    }

    fn begin(&mut self, node: usize) {
        self.offer(node, structure::standard());
        self.graph.queue(node, 0.7, Job::Look);
        self.offer(node, vec![suggestions::library_search()]);
        if self.graph.node(node).depth == 1 && self.workshop.hole.goals.len() == 1 {
            self.graph.queue(node, 1.65, Job::Doubt);
        }
    }

    fn offer(&mut self, node: usize, steps: Vec<Step>) {
        for mut step in steps {
            if step.source == Source::Analogy {
                let failures = self.failures.get(&step.tactic.to_string()).copied();
                step.cost += 0.6 * rank_cost(failures.unwrap_or(0) / 2);
            }
            self.graph.offer(node, step);
        }
    }

    fn look(&mut self, node: usize, facts: Facts) {
        let own = facts.definitions.iter().filter(|it| it.is_nearby).collect::<Vec<_>>();
        let mut splits = structure::splits(&facts);
        if self.is_warm() {
            self.offer(node, arithmetic::steps(&facts));
        } else {
            // Plain Lean cannot go on from a goal, so a split comes with what closes its cases.
            let names = own.iter().map(|it| it.name.clone()).collect::<Vec<_>>();
            for split in &mut splits {
                split.tactic.rest = format!(" <;> {}", Tactic::with("grind", &names, ""));
            }
        }
        self.offer(node, splits);
        self.offer(node, structure::unfoldings(&facts, &own, 0.0));
        if self.is_warm() {
            self.graph.queue(node, 1.7, Job::Consult(facts.into()));
        }
    }

    fn take_in(&mut self, node: usize, mut step: Step, attempt: Option<Attempt>) {
        self.attempts += 1;
        if step.source == Source::Analogy {
            let failures = self.failures.entry(step.tactic.to_string()).or_default();
            *failures = if matches!(attempt, Some(Attempt::Ran(_))) { 0 } else { *failures + 1 };
        }
        match attempt {
            Some(Attempt::Ran(ran)) if ran.goals.is_empty() && !ran.suggestions.is_empty() => {
                self.offer(node, suggestions::steps(&step, &ran.suggestions));
            }
            Some(Attempt::Ran(ran)) if self.is_progress(node, &step, &ran) => {
                for (goal, is_new) in self.graph.connect(node, &step, ran) {
                    self.offer(goal, analogy::sequels(&step));
                    if is_new {
                        self.begin(goal);
                    }
                }
            }
            Some(Attempt::Unparsed { .. }) if step.tactic.to_string() == step.tactic.keyword() => {
                self.missing.insert(step.tactic.name);
            }
            Some(attempt) if attempt.may_loop() => {
                if let ([only], "simp") = (&step.tactic.arguments[..], &*step.tactic.name) {
                    self.looping.insert(only.clone());
                }
                if attempt.is_out_of_heartbeats() && !step.is_repeated {
                    (step.heartbeats, step.is_repeated) = (step.heartbeats * SECOND_WIND, true);
                    let is_plain =
                        step.tactic.arguments.is_empty() || step.source == Source::Analogy;
                    self.graph.queue(
                        node,
                        step.cost + if is_plain { 1.5 } else { 3.0 },
                        Job::Try(step),
                    );
                }
            }
            Some(_) => {}
            None => self.timeouts += 1,
        }
    }

    fn is_progress(&self, node: usize, step: &Step, ran: &Ran) -> bool {
        let edge = (&step.tactic, !ran.assumes.is_empty());
        if self.shunned.as_ref().is_some_and(|names| leans_on(edge, names)) {
            return false;
        }
        // Only a borrowed proof with patterns of its own is likely to terminate.
        if ran.recurses && !step.tactic.name.contains("=>") {
            return false;
        }
        let can_go_on = match node {
            ROOT => self.is_warm(),
            _ => ran.goals.len() <= MAX_CASES && ran.goals.iter().all(|goal| !goal.entangled),
        };
        ran.goals.is_empty() || step.descent.is_some() && can_go_on
    }

    /// Takes out of a step what has turned out to be useless. Returns whether anything is left.
    fn revise(&self, step: &mut Step) -> bool {
        let Tactic { name, arguments, .. } = &mut step.tactic;
        let had_list = !arguments.is_empty();
        if matches!(name.as_str(), "simp" | "simp_all") && !step.is_repeated {
            arguments.retain(|entry| !self.looping.contains(entry));
        }
        had_list != arguments.is_empty()
            && !self.workshop.without.contains(&step.source)
            && !self.missing.contains(step.tactic.keyword())
    }

    fn next_job(&mut self) -> Option<(usize, f32, Job)> {
        let ceiling = if self.is_warm() { CEILING } else { COLD_CEILING };
        let is_idle =
            self.last_resort.is_some() && !self.graph.has_job(ceiling) && self.running.is_empty();
        if self.last_resort.take_if(|due| is_idle || *due <= Instant::now()).is_some() {
            for node in self.graph.own_goals().into_iter().rev() {
                for step in suggestions::searches().into_iter().rev() {
                    self.waiting.push_front((node, step.cost, Job::Try(step)));
                }
            }
        }
        loop {
            let is_free = !self.running.values().any(|(_, _, job)| is_slow(job));
            let waited = self.waiting.pop_front_if(|_| is_free);
            let (node, cost, mut job) = waited.or_else(|| self.graph.next(ceiling))?;
            let is_useless = self.graph.is_proved(node);
            if let Job::Try(step) = &mut job
                && (is_useless || !self.revise(step))
            {
                continue;
            }
            if is_free || !is_slow(&job) {
                return Some((node, cost, job));
            }
            self.waiting.push_back((node, cost, job));
        }
    }

    /// The next proof or counterexample; none if there is nothing left to try. If this is dropped,
    /// the next call takes up the jobs that were running.
    pub async fn next(&mut self) -> Result<Option<Finding>> {
        for (node, cost, job) in std::mem::take(&mut self.running).into_values().rev() {
            self.graph.queue(node, cost, job);
        }
        let (mut work, mut early) = (FuturesUnordered::new(), BTreeMap::new());
        while !self.graph.is_proved(ROOT) {
            let is_in_order =
                self.begun < JOBS_IN_ORDER && self.last_resort.is_some() || !self.is_warm();
            while self.running.len() < cores() * if is_in_order { 4 } else { 2 }
                && let Some((node, cost, job)) = self.next_job()
            {
                let (workshop, number) = (self.workshop.clone(), self.begun);
                let (path, depth) =
                    (self.graph.node(node).path.clone(), self.graph.node(node).depth);
                self.running.insert(number, (node, cost, job.clone()));
                self.begun += 1;
                work.push(Box::pin(
                    async move { (number, workshop.perform(job, path, depth).await) },
                ));
            }
            let Some(&oldest) = self.running.keys().next() else { return Ok(None) };
            let (number, answer) = loop {
                match early.first_entry() {
                    Some(first) if *first.key() == oldest || !is_in_order => {
                        break first.remove_entry();
                    }
                    _ => early.extend(work.next().await),
                }
            };
            let (node, _, job) = self.running.remove(&number).expect("it was running");
            match (job, answer?) {
                (Job::Try(step), Answer::Tried(attempt)) => self.take_in(node, step, attempt),
                (Job::Refute(_, values), Answer::Tried(Some(Attempt::Ran(ran))))
                    if ran.goals.is_empty() && ran.assumes.is_empty() =>
                {
                    return Ok(Some(Finding::Refutation(values)));
                }
                (_, Answer::Looked(facts)) => self.look(node, *facts),
                (_, Answer::Steps(steps)) => self.offer(node, steps),
                (_, Answer::Doubts(doubts)) => {
                    for (index, (disproof, values)) in doubts.into_iter().enumerate() {
                        let cost = 1.2 + 0.7 * rank_cost(index);
                        self.graph.queue(node, cost, Job::Refute(disproof, values));
                    }
                }
                (_, Answer::Tried(_)) => {}
            }
        }
        Ok(Some(Finding::Proof(self.graph.script(ROOT))))
    }

    /// The gate refused the last proof. A borrowed step that calls the theorem itself is the
    /// likeliest cause.
    pub fn refuse(&mut self) {
        let own = last_name(self.workshop.hole.declaration.as_deref().unwrap_or_default());
        self.graph.withdraw(|edge| mentions(&edge.tactic.to_string(), own));
    }

    /// The last proof leans on `names`, which are unproved. From now on, no proof may.
    pub fn shun(&mut self, names: &[String]) {
        let shunned = self.shunned.get_or_insert_default();
        shunned.extend_from_slice(names);
        self.graph.withdraw(|edge: &Edge| leans_on((&edge.tactic, edge.leans), shunned));
    }
}
