//! The arXiv client.

use amends_llm::{Arxiv, ErrorKind};
use amends_mock_providers::MockArxiv;
use futures::FutureExt;

use super::*;

fn client(mock: &MockArxiv, interval: Duration) -> Arxiv {
    Arxiv::new(Some(&mock.url())).unwrap().with_interval(interval)
}

#[tokio::test]
async fn finds_papers_and_asks_only_once() {
    let mock = MockArxiv::start(&[("Gaps < 246", "We bound\n gaps."), ("Other", "")]);
    let arxiv = client(&mock, Duration::ZERO);
    let (first, second) =
        tokio::join!(arxiv.search("Gaps of primes", 1), arxiv.search("gaps, primes", 1));
    assert_eq!(first, second);
    let [paper] = &first.unwrap()[..] else { panic!("expected one paper") };
    assert_eq!(
        [&paper.id, &paper.title, &paper.summary, &paper.published],
        ["2401.00001v1", "Gaps < 246", "We bound gaps.", "2024-01-02"]
    );
    arxiv.search("au:tao AND ti:gaps", 5).await.unwrap();
    assert_eq!(mock.queries(), ["all:gaps AND all:primes", "au:tao AND ti:gaps"]);
}

#[tokio::test]
async fn clients_share_the_limit() {
    let mock = MockArxiv::start(&[]);
    client(&mock, Duration::ZERO).search("first", 1).await.unwrap();
    let patient = client(&mock, Duration::from_hours(1));
    let held = tokio::time::timeout(Duration::from_millis(100), patient.search("second", 1));
    assert!(held.await.is_err());
    assert_eq!(patient.search("?", 1).now_or_never(), Some(Ok(Vec::new())));
    assert_eq!(mock.queries(), ["all:first"]);
}

#[tokio::test]
async fn an_outage_is_retried_and_a_bad_query_is_not() {
    let mock = MockArxiv::start(&[("Title", "Words.")]);
    let arxiv = client(&mock, Duration::ZERO);
    mock.answer_next(503, "busy");
    assert_eq!(arxiv.search("groups", 3).await.unwrap().len(), 1);
    mock.answer_next(400, "<feed><entry><id>http://arxiv.org/api/errors</id><summary>malformed</summary></entry></feed>");
    let error = arxiv.search("ti:(", 3).await.unwrap_err();
    assert!(error.kind == ErrorKind::BadRequest && error.message.contains("malformed"));
    assert_eq!(mock.queries().len(), 3);
}
