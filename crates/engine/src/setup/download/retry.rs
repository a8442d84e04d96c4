//! Exponential backoff for HTTP 429 and 5xx.

use std::{
    thread,
    time::{Duration, Instant},
};

use jiff::{Timestamp, fmt::rfc2822};

use crate::setup::{Progress, SetupError};

pub const INITIAL_BACKOFF: Duration = Duration::from_secs(1);
/// Consecutive retries that receive no data.
pub const MAX_RETRY_COUNT: u32 = 5;
/// A server that asks for a longer delay is not retried.
const MAX_DELAY: Duration = Duration::from_mins(5);
const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Parses a `Retry-After` header, which is a number of seconds or an HTTP date.
pub fn parse_retry_after(value: &str, now: Timestamp) -> Option<Duration> {
    value.parse().map(Duration::from_secs).ok().or_else(|| {
        let time = rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        Some(time.duration_since(now).try_into().unwrap_or_default())
    })
}

/// The delay before the next request, after `retry_count` retries. `None` if `error` is final.
pub fn compute_delay(error: &SetupError, retry_count: u32, initial_backoff: Duration) -> Option<Duration> {
    let SetupError::HttpStatus { status: 429 | 500..=599, retry_after, .. } = error else { return None };
    let delay = (initial_backoff * 2_u32.pow(retry_count)).max(retry_after.unwrap_or_default());
    (retry_count < MAX_RETRY_COUNT && delay <= MAX_DELAY).then_some(delay)
}

pub fn sleep_unless_cancelled(delay: Duration, progress: &Progress) -> Result<(), SetupError> {
    let deadline = Instant::now() + delay;
    while let Some(remaining) = deadline.checked_duration_since(Instant::now()) {
        progress.check_cancelled()?;
        thread::sleep(remaining.min(CANCEL_POLL_INTERVAL));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_retry_after_as_seconds_or_date() {
        let now = "2026-03-02T10:00:00Z".parse().unwrap();
        for (value, expected_seconds) in [
            ("7", Some(7)),
            ("Mon, 02 Mar 2026 10:01:30 GMT", Some(90)),
            ("Mon, 02 Mar 2026 09:00:00 GMT", Some(0)),
            ("soon", None),
        ] {
            assert_eq!(parse_retry_after(value, now), expected_seconds.map(Duration::from_secs), "{value}");
        }
    }

    #[test]
    fn delay_doubles_and_respects_retry_after() {
        let list_delays = |status, retry_after: Option<u64>| -> Vec<u64> {
            let retry_after = retry_after.map(Duration::from_secs);
            let error = SetupError::HttpStatus { description: "", url: String::new(), status, retry_after };
            (0..10)
                .map_while(|retry_count| Some(compute_delay(&error, retry_count, INITIAL_BACKOFF)?.as_secs()))
                .collect()
        };
        assert_eq!(list_delays(503, None), [1, 2, 4, 8, 16]);
        assert_eq!(list_delays(429, Some(5)), [5, 5, 5, 8, 16]);
        assert!(list_delays(429, Some(3600)).is_empty());
        assert!(list_delays(403, Some(1)).is_empty());
    }
}
