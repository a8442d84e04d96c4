//! Outlines of the midsagittal section, in the units of [`crate::coach::Articulation`].

use itertools::Itertools;
use vello_cpu::kurbo::{BezPath, Ellipse, Point, Vec2};

use crate::coach::{ArticulatorPose, LipShape};

pub const CANVAS_SIZE: f64 = 200.0;
pub const VOCAL_FOLDS: (f64, f64) = (154.5, 184.0);

type Points = Vec<(f64, f64)>;

/// A Catmull-Rom curve through the points.
pub fn make_curve(points: &[(f64, f64)]) -> BezPath {
    let padded = points.first().into_iter().chain(points).chain(points.last());
    make_spline(padded.copied())
}

fn make_closed_curve(points: &[(f64, f64)]) -> BezPath {
    let mut path = make_spline(points.iter().copied().cycle().take(points.len() + 3));
    path.close_path();
    path
}

fn make_spline(points: impl Iterator<Item = (f64, f64)>) -> BezPath {
    let mut path = BezPath::new();
    for (before, from, to, after) in points.map(Point::from).tuple_windows() {
        if path.elements().is_empty() {
            path.move_to(from);
        }
        // Control handles proportional to the segment length prevent loops where short and long segments
        // meet.
        let handle = |towards: Vec2| towards.normalize() * from.distance(to) / 3.0;
        path.curve_to(from + handle(to - before), to - handle(after - from), to);
    }
    path
}

fn translate_points(points: &[(i16, i16)], (right, down): (f64, f64)) -> Points {
    points.iter().map(|&(x, y)| (f64::from(x) + right, f64::from(y) + down)).collect()
}

fn to_points(points: &[(i16, i16)]) -> Points {
    translate_points(points, (0.0, 0.0))
}

/// Returns `fraction` of the jaw's `(x, y)` displacement. The jaw retracts as it lowers.
fn compute_jaw_offset(pose: &ArticulatorPose, fraction: f64) -> (f64, f64) {
    (0.2 * fraction * f64::from(pose.jaw_opening), fraction * f64::from(pose.jaw_opening))
}

/// The nose, the roof of the nasal cavity and the pharyngeal wall.
#[rustfmt::skip]
pub fn trace_skull() -> BezPath {
    make_closed_curve(&to_points(&[
        (48, -20), (47, 6), (38, 27), (23, 48), (17, 59), (22, 67), (30, 66), (40, 55), (58, 44), (88, 40),
        (122, 45), (148, 59), (160, 80), (162, 110), (162, 150), (163, 180), (166, 220), (230, 220), (230, -20),
    ]))
}

/// From the outer edge, round the opening, to the inner edge.
fn trace_upper_lip(pose: &ArticulatorPose) -> Points {
    let shift = match pose.lips {
        LipShape::Relaxed | LipShape::OnTeeth => (0.0, -1.0),
        LipShape::Spread => (2.0, -2.0),
        LipShape::Flared => (-6.0, -2.0),
        LipShape::Rounded => (-9.0, 1.0),
        LipShape::Closed => (0.0, 2.0),
    };
    [
        translate_points(&[(32, 87), (32, 93), (38, 97)], shift),
        translate_points(&[(45, 94)], (shift.0 / 3.0, shift.1)),
    ]
    .concat()
}

/// From the inner edge, round the opening, to the outer edge.
fn trace_lower_lip(pose: &ArticulatorPose) -> Points {
    let (back, down) = compute_jaw_offset(pose, 1.0);
    let shift = match pose.lips {
        LipShape::Relaxed => (back, down + 5.0),
        LipShape::Spread => (back + 2.0, down + 6.0),
        LipShape::Flared => (back - 7.0, 0.8 * down + 6.0),
        LipShape::Rounded => (-10.0, 4.5),
        LipShape::Closed => (0.0, 0.0),
        LipShape::OnTeeth => (7.0, 5.0),
    };
    [
        translate_points(&[(48, 103)], (shift.0 / 2.0 + back / 2.0, shift.1)),
        translate_points(&[(44, 99), (39, 99), (34, 103), (35, 110)], shift),
    ]
    .concat()
}

/// Returns a clip mask for the coloured part of each lip. Each extends beyond the lip's outline.
pub fn make_lip_masks(pose: &ArticulatorPose) -> [Ellipse; 2] {
    let (upper, lower) = (trace_upper_lip(pose)[2], trace_lower_lip(pose)[2]);
    [(upper.0 - 3.0, upper.1 - 1.0), (lower.0 - 2.0, lower.1 + 1.5)]
        .map(|centre| Ellipse::new(centre, (11.0, 11.5), 0.0))
}

/// The upper lip and the palate. The velum is lowered if `nasal` is true.
#[rustfmt::skip]
pub fn trace_palate(pose: &ArticulatorPose, nasal: bool) -> BezPath {
    let velum: &[(i16, i16)] = if nasal {
        &[(136, 87), (142, 99), (146, 109), (150, 104), (149, 89), (142, 75), (128, 66)]
    } else {
        &[(141, 84), (150, 93), (155, 102), (159, 97), (161, 84), (155, 72), (138, 65)]
    };
    let hard_palate = to_points(&[(47, 85), (52, 85), (58, 88), (65, 85), (73, 78), (88, 73), (108, 73), (126, 78)]);
    let nose_floor = to_points(&[(108, 61), (80, 61), (54, 63), (39, 69), (35, 78)]);
    make_closed_curve(&[trace_upper_lip(pose), hard_palate, to_points(velum), nose_floor].concat())
}

/// The lower lip, the chin and the front of the neck.
#[rustfmt::skip]
pub fn trace_jaw(pose: &ArticulatorPose) -> BezPath {
    let shift_with_jaw = |points, fraction| translate_points(points, compute_jaw_offset(pose, fraction));
    make_closed_curve(&[
        trace_lower_lip(pose),
        shift_with_jaw(&[(40, 122), (38, 137), (44, 151), (62, 157)], 1.0),
        shift_with_jaw(&[(90, 160)], 0.7),
        shift_with_jaw(&[(112, 171)], 0.3),
        to_points(&[(121, 192), (123, 220), (146, 220), (146, 188), (143, 170), (128, 160)]),
        shift_with_jaw(&[(98, 148)], 0.6),
        shift_with_jaw(&[(74, 135), (65, 120), (57, 119), (52, 115)], 1.0),
    ].concat())
}

pub fn trace_teeth(pose: &ArticulatorPose) -> [BezPath; 2] {
    let upper = to_points(&[(49, 83), (56, 85), (55, 95), (51, 104), (48, 101), (47, 92)]);
    let lower = translate_points(
        &[(56, 104), (59, 106), (62, 114), (63, 122), (56, 122), (54, 112)],
        compute_jaw_offset(pose, 1.0),
    );
    [make_closed_curve(&upper), make_closed_curve(&lower)]
}

pub fn trace_tongue_surface(pose: &ArticulatorPose) -> Points {
    pose.tongue.iter().map(|&(x, y)| (f64::from(x), f64::from(y))).collect()
}

pub fn trace_tongue(pose: &ArticulatorPose) -> BezPath {
    let edge = trace_tongue_surface(pose);
    let (tip, floor) = (edge[0], translate_points(&[(76, 131)], compute_jaw_offset(pose, 1.0))[0]);
    // Offset along the normal, so that the tip's thickness is independent of its direction.
    let normal = (Point::from(edge[1]) - Point::from(tip)).normalize().turn_90();
    let under_tip = (tip.0 + 1.0 + 7.0 * normal.x, tip.1 + 7.0 * normal.y);
    // A protruded tongue's underside rests on the lower teeth.
    let underside = if pose.is_tongue_out() {
        (68.0, tip.1 + 9.0)
    } else {
        (tip.0.max(under_tip.0).max(66.0) + 3.0, (under_tip.1 + floor.1) / 2.0)
    };
    let hidden =
        [to_points(&[(143, 170), (120, 168)]), translate_points(&[(88, 150)], compute_jaw_offset(pose, 0.7))]
            .concat();
    make_closed_curve(&[edge, hidden, vec![floor, underside, under_tip]].concat())
}

/// The middle of the gap between the lips, just outside them.
pub fn locate_mouth_opening(pose: &ArticulatorPose) -> (f64, f64) {
    let (upper, lower) = (trace_upper_lip(pose), trace_lower_lip(pose));
    (upper[1].0 - 5.0, (upper[2].1 + lower[2].1) / 2.0)
}
