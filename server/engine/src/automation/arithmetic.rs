//! Mathlib's tactics for rings and orders, with hints for what is not linear.

use amends_lean::Facts;

use super::step::{Source, Step, Steps};
use super::structure::{hypotheses, variables};

fn is_order(head: &str) -> bool {
    matches!(head, "LE.le" | "LT.lt" | "GE.ge" | "GT.gt")
}

/// Squares and products that are not negative, from which `nlinarith` can start.
fn hints(facts: &Facts) -> Vec<String> {
    let mut numbers = variables(facts);
    numbers.retain(|(_, local)| matches!(&*local.head, "" | "Real" | "Rat" | "Int"));
    numbers.truncate(3);
    let mut hints = Vec::new();
    for (index, (first, local)) in numbers.iter().enumerate() {
        hints.extend(["- 1", "+ 1"].map(|shift| format!("sq_nonneg ({first} {shift})")));
        for (second, _) in numbers[index + 1..].iter().filter(|(_, it)| it.head == local.head) {
            hints.extend(["-", "+"].map(|sign| format!("sq_nonneg ({first} {sign} {second})")));
        }
    }
    hints
}

pub fn steps(facts: &Facts) -> Vec<Step> {
    let mut steps = Steps::new(Source::Arithmetic);
    let has = |names: &[&str]| facts.constants.iter().any(|it| names.contains(&it.as_str()));
    let is_nonlinear = has(&["HMul.hMul", "HPow.hPow", "HDiv.hDiv", "Inv.inv"]);
    let is_about_order = facts.constants.iter().any(|name| is_order(name));
    if is_about_order {
        steps.close("linarith", 0.9);
        steps.close("positivity", 1.0);
        steps.close("order", 2.4);
    }
    if is_order(&facts.head) {
        steps.open("gcongr", 2.2, 1.6);
    }
    if is_nonlinear || has(&["HAdd.hAdd", "HSub.hSub", "Neg.neg"]) {
        steps.close("ring", 0.8);
        steps.close("abel", 2.4);
        steps.open("norm_num", 2.4, 2.4);
        steps.open("ring_nf", 3.4, 2.8);
    } else if has(&["OfNat.ofNat", "OfScientific.ofScientific"]) {
        steps.close("norm_num", 2.4);
    }
    if has(&["HDiv.hDiv", "Inv.inv"]) {
        steps.open("field_simp", 2.2, 1.4);
    }
    if has(&["Nat.cast", "Int.cast", "Rat.cast"]) {
        steps.open("norm_cast", 2.2, 1.5);
        steps.open("push_cast", 2.4, 1.7);
        steps.close("assumption_mod_cast", 2.4);
    }
    if is_nonlinear && is_about_order {
        steps.close("nlinarith", 2.6);
        let mut hints = hints(facts);
        if !hints.is_empty() {
            steps.close(format!("nlinarith [{}]", hints.join(", ")), 3.0);
        }
        // A hint that does not type-check spoils its list, so each product gets a list of its own.
        hints.retain(|hint| hint.contains(" - ") && !hint.ends_with(" 1)"));
        let mut signs = hypotheses(facts);
        signs.retain(|(_, local)| matches!(&*local.head, "LT.lt" | "GT.gt"));
        for (index, (first, _)) in signs.iter().enumerate().take(3) {
            for (second, _) in signs.iter().take(3).skip(index) {
                let list = [&[format!("mul_pos {second} {first}")][..], &hints].concat();
                steps.close(format!("nlinarith [{}]", list.join(", ")), 4.0);
            }
        }
    }
    steps.list
}
