//! The full-screen view of a run: one that this process steers, or any other to read.

mod app;
mod draw;
mod keys;
mod pages;
mod screen;
#[cfg(test)]
mod tests;
mod text;

use std::time::Duration;

use amends_engine::Task;
use amends_lean::platform;
use amends_protocol::{Command, Event, RunEvent};
use anyhow::Result;
use tokio::time::{Interval, MissedTickBehavior};

use self::app::App;
use self::keys::Wish;
pub use self::pages::{in_order, mark};
use self::screen::Screen;
pub use self::screen::{Log, is_possible, restore};
use crate::commands::Exit;
use crate::record::Record;
use crate::report::View;

/// However fast a model streams, the screen is drawn only this often.
fn frames() -> Interval {
    let mut frames = tokio::time::interval(Duration::from_millis(100));
    frames.set_missed_tick_behavior(MissedTickBehavior::Delay);
    frames
}

/// Shows `task` to its end: as lines until a model run begins, and from then on full-screen.
pub async fn monitor<T: Send + 'static>(task: &mut Task<T>, view: &mut View) {
    let context = task.context();
    let mut app = App::steering(context.update_job(|job| job.asks_approval));
    let mut held = Vec::new();
    while held.is_empty() {
        let Some(event) = task.next_event().await else { return };
        app.hear(&event);
        if matches!(event, Event::Run { .. }) { held.push(event) } else { view.show(event) }
    }
    view.hide_progress();
    if let Err(error) = steer(task, &mut app, &mut held).await {
        // Nobody can approve now, and silence is not approval.
        context.command(Command::Stop);
        let message = format!("the terminal failed ({error}); resume the run with --headless");
        held.push(Event::Failed { message, holes: Vec::new() });
    }
    // The plain account goes to the scrollback, where it outlives the screen.
    held.into_iter().for_each(|event| view.show(event));
}

async fn steer<T: Send + 'static>(
    task: &mut Task<T>,
    app: &mut App,
    held: &mut Vec<Event>,
) -> Result<()> {
    let (context, mut screen, mut frames) = (task.context(), Screen::open()?, frames());
    loop {
        tokio::select! {
            event = task.next_event() => {
                let Some(event) = event else { return Ok(()) };
                app.hear(&event);
                match &event {
                    Event::Streamed { .. } | Event::Activity { .. } => {}
                    Event::Run { entry, .. } if matches!(entry.event, RunEvent::ApprovalRequested { .. }) => {}
                    _ => held.push(event),
                }
            }
            input = screen.input() => {
                match app.take(input?) {
                    Some(Wish::Send(command)) => context.command(command),
                    Some(Wish::Quit) if context.is_stopped() => {
                        restore();
                        platform::exit_now(Exit::Failed as i32);
                    }
                    Some(Wish::Quit) => context.command(Command::Stop),
                    None => {}
                }
                screen.draw(app)?;
            }
            _ = frames.tick() => {
                app.tick(context.is_stopped());
                screen.draw(app)?;
            }
        }
    }
}

/// Shows a run without taking it over, and follows its log.
pub async fn browse(record: Record) -> Result<()> {
    let mut stop = std::pin::pin!(platform::stop_signal());
    let (mut app, mut screen, mut frames) = (App::reading(record), Screen::open()?, frames());
    loop {
        tokio::select! {
            biased;
            () = &mut stop => return Ok(()),
            input = screen.input() => {
                if app.take(input?) == Some(Wish::Quit) {
                    return Ok(());
                }
            }
            _ = frames.tick() => {
                if !app.follow_log()? {
                    continue;
                }
            }
        }
        screen.draw(&mut app)?;
    }
}
