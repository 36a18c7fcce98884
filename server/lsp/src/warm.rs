//! Gets Lean ready for the hole that the user is near, so that asking for a proof starts at once.

use std::sync::Arc;
use std::time::Duration;

use amends_lean::Source;
use amends_protocol::Settings;

use crate::state::{Shared, real};

const PAUSE: Duration = Duration::from_secs(1);

pub async fn at_each_pause(shared: Arc<Shared>) {
    let mut typing = shared.typing.subscribe();
    while typing.changed().await.is_ok() {
        while let Ok(Ok(())) = tokio::time::timeout(PAUSE, typing.changed()).await {}
        // What goes wrong here is reported when the user asks for something.
        let _ = warm(&shared).await;
    }
}

async fn warm(shared: &Arc<Shared>) -> Option<()> {
    let (path, buffer) =
        shared.state().last_lean(None).map(|(path, it)| (path.clone(), it.clone()))?;
    let holes = buffer.declarations().iter().flat_map(|declaration| &declaration.holes);
    let nearest = *holes.min_by_key(|hole| hole.start.abs_diff(buffer.cursor))?;
    let (engine, file) = (shared.engine(), real(&path));
    let settings = engine.config.settings(&file).ok().filter(|settings| settings.warm)?;
    if !engine.pool.has(&file) && engine.pool.memory() >> 20 >= settings.warm_memory_mb {
        return None;
    }
    let source = Source::new(buffer.text());
    let hole = source.text_span(nearest);
    let warming = async {
        let settings = Settings { build: false, ..settings };
        engine.open(&file, source.text(), &settings).await.ok()?.first_hole(hole).await.ok()?
    };
    let mut typing = shared.typing.subscribe();
    tokio::select! {
        hole = warming => drop(hole?),
        _ = typing.wait_for(|()| !shared.state().buffers.contains_key(&path)) => return None,
    }
    crate::hover::prepare(shared, &path, &buffer, nearest);
    Some(())
}
