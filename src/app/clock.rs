//! A clock that keeps running while the window is hidden, when `Context::time` stays at the last frame's
//! value.

use std::time::Instant;

use egui::{Context, Id};

#[derive(Clone, Copy)]
struct Clock {
    frame_time: f64,
    frame_instant: Instant,
    seconds_since_frame: f64,
}

/// Call it at the start of `App::logic`.
pub fn update_time(ctx: &Context) {
    let frame_time = ctx.time();
    let clock = match ctx.data(|data| data.get_temp::<Clock>(Id::NULL)) {
        Some(clock) if clock.frame_time == frame_time => {
            Clock { seconds_since_frame: clock.frame_instant.elapsed().as_secs_f64(), ..clock }
        }
        _ => Clock { frame_time, frame_instant: Instant::now(), seconds_since_frame: 0.0 },
    };
    ctx.data_mut(|data| data.insert_temp(Id::NULL, clock));
}

/// Seconds on the scale of `Context::time`.
pub fn get_time(ctx: &Context) -> f64 {
    let clock = ctx.data(|data| data.get_temp::<Clock>(Id::NULL));
    ctx.time() + clock.map_or(0.0, |clock| clock.seconds_since_frame)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn time_advances_without_frames() {
        let ctx = Context::default();
        update_time(&ctx);
        assert_eq!(get_time(&ctx), ctx.time());
        std::thread::sleep(Duration::from_millis(10));
        update_time(&ctx);
        assert!(get_time(&ctx) >= ctx.time() + 0.01);
    }
}
