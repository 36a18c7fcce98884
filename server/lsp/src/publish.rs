//! Tells the editor what has changed, in order, and at a pace that leaves room for its requests.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use crate::extension::*;
use crate::state::{Shared, State};

const PACE: Duration = Duration::from_millis(50);
/// A running clock changes a run's status this often.
const TICK: Duration = Duration::from_secs(1);

pub enum Outgoing {
    Node(NodeChange),
    Piece(Piece),
    Reveal(RunId),
}

impl State {
    pub fn send_piece(&mut self, piece: Piece) {
        let same = self.outgoing.iter_mut().rev().map_while(|it| match it {
            Outgoing::Piece(last) => Some(last),
            _ => None,
        });
        match { same }.find(|it| {
            (it.run, &it.node, it.is_reasoning) == (piece.run, &piece.node, piece.is_reasoning)
        }) {
            Some(last) => last.text += &piece.text,
            None => self.outgoing.push(Outgoing::Piece(piece)),
        }
    }
}

pub async fn keep_editor_current(shared: Arc<Shared>) {
    let (client, editor) = (&shared.client, shared.editor());
    let mut sent = HashMap::<RunId, RunView>::new();
    loop {
        let (views, total, outgoing) = {
            let mut state = shared.state();
            if state.is_shutting_down {
                return;
            }
            (state.views(editor), state.total(), std::mem::take(&mut state.outgoing))
        };
        let gone = sent.extract_if(|id, _| views.binary_search_by_key(id, |it| it.id).is_err());
        let gone = gone.map(|(id, _)| id).collect::<Vec<_>>();
        let mut lenses_changed = !gone.is_empty();
        for run in gone.into_iter().filter(|_| editor.is_extended) {
            client.send_notification::<RunRemoved>(RunRemoval { run, total: total.clone() }).await;
        }
        for run in views {
            let old = sent.insert(run.id, run.clone());
            lenses_changed |= old
                .as_ref()
                .is_none_or(|old| (&old.status, &old.actions) != (&run.status, &run.actions));
            if editor.is_extended && old.as_ref() != Some(&run) {
                client
                    .send_notification::<RunChanged>(RunChange { run, total: total.clone() })
                    .await;
            }
        }
        for message in outgoing.into_iter().filter(|_| editor.is_extended) {
            match message {
                Outgoing::Node(change) => client.send_notification::<NodeChanged>(change).await,
                Outgoing::Piece(piece) => client.send_notification::<Streamed>(piece).await,
                Outgoing::Reveal(run) => client.send_notification::<Reveal>(OfRun { run }).await,
            }
        }
        if lenses_changed && editor.refreshes_lenses {
            let client = client.clone();
            tokio::spawn(async move { client.code_lens_refresh().await });
        }
        tokio::time::sleep(PACE).await;
        let patience = if total.active > 0 { TICK - PACE } else { Duration::MAX };
        let _ = tokio::time::timeout(patience, shared.has_news.notified()).await;
    }
}
