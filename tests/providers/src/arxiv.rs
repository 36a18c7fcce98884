//! A stand-in for arXiv's query endpoint.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use crate::listener::{Listener, read_request, respond};

pub struct MockArxiv {
    listener: Listener,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    queries: Vec<String>,
    next: Option<(u16, String)>,
}

impl MockArxiv {
    /// Answers every query with these papers, each a title and an abstract.
    pub fn start(papers: &[(&str, &str)]) -> Self {
        let entries: Vec<_> = papers.iter().enumerate().map(entry).collect();
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let listener = Listener::start(move |stream| {
            let target = read_request(&stream)?.target;
            let query = target.strip_prefix("/api/query?").unwrap_or_default();
            let fields: HashMap<_, _> = form_urlencoded::parse(query.as_bytes()).collect();
            let limit = fields.get("max_results").and_then(|limit| limit.parse().ok());
            let (status, body) = match fields.get("search_query").zip(limit) {
                Some((query, limit)) => {
                    let mut state = shared.lock().unwrap();
                    state.queries.push(query.to_string());
                    let found = entries[..entries.len().min(limit)].concat();
                    let feed =
                        format!(r#"<feed xmlns="http://www.w3.org/2005/Atom">{found}</feed>"#);
                    state.next.take().unwrap_or((200, feed))
                }
                None => (400, "`search_query` and `max_results` are required".to_owned()),
            };
            respond(&stream, status, "application/atom+xml", &[], [body.as_bytes(), b""])
        });
        Self { listener, state }
    }

    pub fn url(&self) -> String {
        format!("http://{}/api/query", self.listener.address)
    }

    pub fn queries(&self) -> Vec<String> {
        self.state.lock().unwrap().queries.clone()
    }

    /// Replaces the answer to the next query.
    pub fn answer_next(&self, status: u16, body: &str) {
        self.state.lock().unwrap().next = Some((status, body.to_owned()));
    }
}

fn entry((position, (title, summary)): (usize, &(&str, &str))) -> String {
    let [title, summary] =
        [title, summary].map(|text| text.replace('&', "&amp;").replace('<', "&lt;"));
    format!(
        "<entry><id>http://arxiv.org/abs/2401.{:05}v1</id><title>{title}</title>\
         <published>2024-01-02T03:04:05Z</published><summary>\n  {summary}\n</summary>\
         <author><name>A. Author</name></author></entry>",
        position + 1
    )
}
