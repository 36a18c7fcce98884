//! Takes over the terminal, and gives it back however we end.

use std::io::{self, BufWriter, IsTerminal, Stderr, Write};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};
use tokio::sync::mpsc;

use super::app::App;

/// While the screen is ours, what has been logged meanwhile.
fn held_log() -> MutexGuard<'static, Option<Vec<u8>>> {
    static HELD: Mutex<Option<Vec<u8>>> = Mutex::new(None);
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Standard error, except that it waits until the screen is given back.
pub struct Log;

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut *held_log() {
            Some(held) => held.write(bytes),
            None => io::stderr().write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}

pub fn is_possible() -> bool {
    let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    io::stdin().is_terminal() && io::stderr().is_terminal() && !is_dumb
}

/// Gives the terminal back, if we have it.
pub fn restore() {
    let Some(log) = held_log().take() else { return };
    let _ = terminal::disable_raw_mode();
    let _ = execute!(io::stderr(), DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
    let _ = io::stderr().write_all(&log);
}

/// Drawn on standard error, so that a diff on standard output can still go to a file.
pub struct Screen {
    terminal: Terminal<CrosstermBackend<BufWriter<Stderr>>>,
    input: mpsc::UnboundedReceiver<io::Result<Event>>,
}

impl Screen {
    pub fn open() -> io::Result<Screen> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                restore();
                report(panic);
            }));
        });
        let (sender, input) = mpsc::unbounded_channel();
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::new(io::stderr())))?;
        let screen = Screen { terminal, input };
        *held_log() = Some(Vec::new());
        terminal::enable_raw_mode()?;
        // Otherwise a line break in pasted text would count as Enter, and could approve a step.
        execute!(io::stderr(), EnterAlternateScreen, EnableBracketedPaste)?;
        execute!(io::stderr(), terminal::Clear(terminal::ClearType::All))?;
        std::thread::spawn(move || {
            while !sender.is_closed() {
                match event::poll(Duration::from_millis(50)) {
                    Ok(false) => {}
                    Ok(true) => drop(sender.send(event::read())),
                    Err(error) => return drop(sender.send(Err(error))),
                }
            }
        });
        Ok(screen)
    }

    /// The next key, paste or change of size.
    pub async fn input(&mut self) -> io::Result<Event> {
        self.input.recv().await.unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
    }

    pub fn draw(&mut self, app: &mut App) -> io::Result<()> {
        // A panic on another thread has given the terminal back.
        if held_log().is_none() {
            return Err(io::Error::other("an internal error closed the screen"));
        }
        self.terminal.draw(|frame| super::draw::draw(frame, app)).map(drop)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}
