//! Search on arXiv, within its limit of one request every three seconds on one connection.

use std::{
    collections::HashMap,
    sync::{Arc, PoisonError},
    time::Duration,
};

use reqwest::{Client, Url};
use serde::{Deserialize, Serialize};
use tokio::{
    sync::Mutex,
    time::{Instant, sleep, sleep_until},
};

use crate::{
    Error, ErrorKind, Options,
    classify::kind_of_status,
    driver::Retries,
    error::one_line,
    net::{self, Body},
};

const URL: &str = "https://export.arxiv.org/api/query";
const INTERVAL: Duration = Duration::from_secs(3);
const TIMEOUT: Duration = Duration::from_mins(1);
const MAX_RESULTS: usize = 50;
const MAX_FEED_BYTES: usize = 4 << 20;
const MAX_CACHED: usize = 256;

/// When any client of this process last used arXiv. It stays locked during a request.
static LAST_USE: Mutex<Option<Instant>> = Mutex::const_new(None);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Paper {
    /// Such as `2401.00001v2`.
    pub id: String,
    pub title: String,
    pub authors: Vec<String>,
    pub summary: String,
    /// `YYYY-MM-DD`.
    pub published: String,
    pub url: String,
}

/// Clones share a cache. All clients share the limit on requests.
#[derive(Clone, Debug)]
pub struct Arxiv {
    client: Client,
    url: Url,
    interval: Duration,
    cache: Arc<std::sync::Mutex<HashMap<Url, Vec<Paper>>>>,
}

impl Arxiv {
    /// `url` replaces the address of arXiv's query endpoint.
    pub fn new(url: Option<&str>) -> Result<Self, Error> {
        let url = net::parse_url(url.unwrap_or(URL))?;
        Ok(Self { client: net::client(&url)?, url, interval: INTERVAL, cache: Arc::default() })
    }

    /// Changes the pause between requests, for a server other than arXiv's.
    pub fn with_interval(self, interval: Duration) -> Self {
        Self { interval, ..self }
    }

    /// The best `limit` papers for plain words, or for a query in arXiv's own syntax.
    pub async fn search(&self, query: &str, limit: usize) -> Result<Vec<Paper>, Error> {
        let query = search_query(query);
        if query.is_empty() || limit == 0 {
            return Ok(Vec::new());
        }
        let mut url = self.url.clone();
        url.query_pairs_mut()
            .append_pair("search_query", &query)
            .append_pair("start", "0")
            .append_pair("max_results", &limit.min(MAX_RESULTS).to_string());
        if let Some(papers) = self.cache().get(&url) {
            return Ok(papers.clone());
        }
        let mut last_use = LAST_USE.lock().await;
        // The request that held the lock may have been for the same query.
        if let Some(papers) = self.cache().get(&url) {
            return Ok(papers.clone());
        }
        let papers = self.fetch_politely(&url, &mut last_use).await.map_err(|error| Error {
            message: format!("The search on arXiv failed: {}", one_line(&error.message)),
            ..error
        })?;
        let mut cache = self.cache();
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.insert(url, papers.clone());
        Ok(papers)
    }

    fn cache(&self) -> std::sync::MutexGuard<'_, HashMap<Url, Vec<Paper>>> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn fetch_politely(
        &self,
        url: &Url,
        last_use: &mut Option<Instant>,
    ) -> Result<Vec<Paper>, Error> {
        let options = Options {
            retries: 2,
            first_wait: self.interval,
            longest_wait: TIMEOUT,
            ..Options::default()
        };
        let mut retries = Retries::new(&options);
        loop {
            if let Some(last) = *last_use {
                sleep_until(last + self.interval).await;
            }
            // Noted before as well as after, as the caller may give up halfway.
            *last_use = Some(Instant::now());
            let outcome = net::within(TIMEOUT, self.fetch(url)).await.flatten();
            *last_use = Some(Instant::now());
            match outcome.as_ref().err().and_then(|error| retries.wait_after(error)) {
                Some(wait) => sleep(wait).await,
                None => return outcome,
            }
        }
    }

    async fn fetch(&self, url: &Url) -> Result<Vec<Paper>, Error> {
        let response = self.client.get(url.clone()).send().await;
        let response = response.map_err(net::transport_error)?;
        let status = response.status().as_u16();
        // A 400 has a feed that says what is wrong with the query.
        if !matches!(status, 200 | 400) {
            let kind = match kind_of_status(status) {
                kind @ (ErrorKind::Transient | ErrorKind::RateLimited) => kind,
                _ => ErrorKind::BadRequest,
            };
            return Err(Error {
                retry_after: net::retry_after(response.headers()),
                ..Error::new(kind, format!("HTTP {status}. Try again later."))
            });
        }
        parse_feed(&Body::new(response, TIMEOUT, MAX_FEED_BYTES).text().await?)
    }
}

/// Asks for every word, since arXiv would otherwise take any one of them.
fn search_query(query: &str) -> String {
    const FIELDS: [&str; 5] = ["all:", "ti:", "au:", "abs:", "cat:"];
    // arXiv does not index these, so requiring one finds nothing.
    const STOP_WORDS: [&str; 16] = [
        "a", "an", "and", "are", "by", "for", "in", "is", "not", "of", "on", "or", "that", "the",
        "to", "with",
    ];
    let names_field =
        |word: &str| FIELDS.iter().any(|field| word.trim_start_matches('(').starts_with(field));
    if query.split_whitespace().any(names_field) {
        return query.trim().to_owned();
    }
    let query = query.to_lowercase();
    let words = query.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| word.chars().count() > 1 && !STOP_WORDS.contains(word));
    Vec::from_iter(words.map(|word| format!("all:{word}"))).join(" AND ")
}

fn parse_feed(xml: &str) -> Result<Vec<Paper>, Error> {
    let document = roxmltree::Document::parse(xml).ok();
    let feed = document.as_ref().map(roxmltree::Document::root_element);
    let feed = feed.filter(|root| root.has_tag_name("feed"));
    let feed =
        feed.ok_or_else(|| Error::transient("the reply is not an Atom feed. Try again later."))?;
    let entries = feed.children().filter(|node| node.has_tag_name("entry"));
    entries.map(paper).collect()
}

fn paper(entry: roxmltree::Node) -> Result<Paper, Error> {
    let url = field(entry, "id");
    let summary = field(entry, "summary");
    if url.contains("/api/errors") {
        return Err(Error::new(ErrorKind::BadRequest, format!("{summary}. Reword the query.")));
    }
    let authors = entry.children().filter(|node| node.has_tag_name("author"));
    Ok(Paper {
        id: url.rsplit("/abs/").next().unwrap_or_default().to_owned(),
        title: field(entry, "title"),
        authors: authors.map(|author| field(author, "name")).collect(),
        summary,
        published: field(entry, "published").chars().take(10).collect(),
        url,
    })
}

/// The text of a child element, without the feed's line breaks.
fn field(parent: roxmltree::Node, name: &str) -> String {
    let child = parent.children().find(|node| node.has_tag_name(name));
    let text = child.and_then(|child| child.text()).unwrap_or_default();
    Vec::from_iter(text.split_whitespace()).join(" ")
}
