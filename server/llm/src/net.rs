//! HTTP plumbing shared by the model back ends and the arXiv client.

use std::{
    net::IpAddr,
    time::{Duration, SystemTime},
};

use reqwest::{Client, Response, Url, header::HeaderMap, redirect};

use crate::{Error, ErrorKind};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// The messages do not repeat `text`, which may hold a password.
pub(crate) fn parse_url(text: &str) -> Result<Url, Error> {
    let url = Url::parse(text).ok();
    let Some(url) = url.filter(|url| matches!(url.scheme(), "http" | "https")) else {
        return Err(Error::setup(
            "The address is not an http or https URL. Write it like http://localhost:8000/v1.",
        ));
    };
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::setup(
            "The address holds a user name or password. Use `key_variable` in the model's table.",
        ));
    }
    Ok(url)
}

/// A client that follows no redirect, so that a key and a prompt reach only the chosen address.
pub(crate) fn client(url: &Url) -> Result<Client, Error> {
    let mut builder = Client::builder()
        .user_agent(concat!("amends/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT);
    if is_loopback(url) {
        builder = builder.no_proxy();
        if url.scheme() == "http" {
            // Loading the system's roots is slow, and fails on machines that have none.
            builder = builder.tls_certs_only([]);
        }
    }
    builder.build().map_err(|error| {
        let cause = root_cause(&error);
        Error::setup(format!("Cannot set up HTTPS: {cause}. Check the system's certificates."))
    })
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

/// Fails with [`ErrorKind::Timeout`] unless `work` ends in time.
pub(crate) async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Result<T, Error> {
    tokio::time::timeout(limit, work).await.map_err(|_| {
        let message = format!("no answer within {} s", limit.as_secs_f64());
        Error::new(ErrorKind::Timeout, message)
    })
}

pub(crate) fn transport_error(error: reqwest::Error) -> Error {
    let cause = root_cause(&error);
    match error.url().filter(|_| error.is_connect()) {
        Some(url) => {
            let origin = url.origin().ascii_serialization();
            Error::new(ErrorKind::Unreachable, format!("cannot reach {origin}: {cause}"))
        }
        None => Error::transient(format!("the connection broke: {cause}")),
    }
}

fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

/// A response body under limits on silence and size.
pub(crate) struct Body {
    response: Response,
    idle_timeout: Duration,
    max_bytes: usize,
    seen: usize,
}

impl Body {
    pub fn new(response: Response, idle_timeout: Duration, max_bytes: usize) -> Self {
        Self { response, idle_timeout, max_bytes, seen: 0 }
    }

    pub async fn chunk(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let chunk = within(self.idle_timeout, self.response.chunk()).await?;
        let chunk = chunk.map_err(transport_error)?;
        self.seen += chunk.as_ref().map_or(0, |chunk| chunk.len());
        if self.seen > self.max_bytes {
            return Err(Error::too_large(self.max_bytes));
        }
        Ok(chunk.map(Vec::from))
    }

    pub async fn text(mut self) -> Result<String, Error> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            bytes.extend(chunk);
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

/// Reads `retry-after-ms`, or `retry-after` as seconds or as a date.
pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
    if let Some(wait) = header(headers, "retry-after-ms").and_then(seconds) {
        return Some(wait / 1000);
    }
    let text = header(headers, "retry-after")?;
    seconds(text).or_else(|| httpdate::parse_http_date(text).ok().map(time_until))
}

pub(crate) fn time_until(moment: SystemTime) -> Duration {
    moment.duration_since(SystemTime::now()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(name: &'static str, value: &str) -> Option<Duration> {
        let mut headers = HeaderMap::new();
        headers.insert(name, value.parse().unwrap());
        retry_after(&headers)
    }

    #[test]
    fn reads_each_form_of_retry_after() {
        assert_eq!(wait("retry-after", "1.5"), Some(Duration::from_millis(1500)));
        assert_eq!(wait("retry-after-ms", "250"), Some(Duration::from_millis(250)));
        assert_eq!(wait("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"), Some(Duration::ZERO));
        for nonsense in ["-1", "NaN", "1e300", "soon"] {
            assert_eq!(wait("retry-after", nonsense), None);
        }
    }
}
