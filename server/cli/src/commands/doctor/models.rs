//! Whether each model could be called. Nothing is sent, and no program is started.

use std::collections::BTreeSet;

use amends_engine::workflows::{ModelUse, Spec};
use amends_engine::{Result, check_provers, model_choices, model_program};
use amends_protocol::Settings;

use super::{Finding, Health};

pub fn check(settings: Result<Settings>) -> Vec<Finding> {
    let (settings, choices) = match settings.and_then(|it| model_choices(&it).map(|all| (it, all)))
    {
        Ok(found) => found,
        Err(error) => {
            return vec![Finding::of_settings("settings", &error).mend("correct that file")];
        }
    };
    let roles = [&settings.model, &settings.planner_model, &settings.worker_model];
    let used = roles.into_iter().flatten().collect::<BTreeSet<_>>();
    let mut findings = Vec::new();
    if used.is_empty() {
        let needy =
            Spec::all().iter().filter(|it| it.model == ModelUse::Required).map(|it| it.name);
        let detail = format!(
            "none is named, so only automation runs and nothing leaves this machine; these need one: {}",
            needy.collect::<Vec<_>>().join(", ")
        );
        findings.push(
            Finding::off("model", detail)
                .mend("pass --model NAME, or set `model` in your config file"),
        );
    }
    for name in used.iter().copied().chain(settings.models.keys().filter(|it| !used.contains(it))) {
        let mut finding = check_model(&settings, name, used.contains(name));
        if finding.status == Health::Broken && !used.contains(name) {
            finding.status = Health::Off;
        }
        findings.push(finding);
    }
    let set = choices.into_iter().filter(|it| it.has_key).filter_map(|it| it.key_variable);
    findings.push(match Vec::from_iter(set.collect::<BTreeSet<_>>()).join(", ") {
        names if names.is_empty() => Finding::off("keys", "no provider's key is set"),
        names => Finding::ok("keys", format!("set, and not tried: {names}")),
    });
    findings
}

fn check_model(settings: &Settings, name: &str, is_used: bool) -> Finding {
    let alone = Settings {
        model: Some(name.to_owned()),
        planner_model: None,
        worker_model: None,
        provider_url: settings.provider_url.clone().filter(|_| is_used),
        ..settings.clone()
    };
    let title = &format!("model {name}");
    match (check_provers(&alone), model_program(&alone, name)) {
        (Err(error), _) => Finding::broken(title, error),
        (Ok(()), None) => Finding::ok(title, "its settings are complete; it was not called"),
        (Ok(()), Some(program)) => match which::which(&program) {
            Ok(path) => Finding::ok(
                title,
                format!("{} is there; it was not run, so its login is not known", path.display()),
            ),
            Err(_) => {
                Finding::broken(title, format!("the program `{}` was not found", program.display()))
                    .mend("install it, or set `program` in the model's table")
            }
        },
    }
}
