//! Rasterises an articulation diagram. egui cannot fill concave shapes, so this uses vello_cpu, which also
//! renders egui's text.

use accentor_engine::text::PhoneClass;
use egui::{Color32, ColorImage};
use vello_cpu::{
    Pixmap, RenderContext, Resources,
    color::AlphaColor,
    kurbo::{Affine, BezPath, Circle, Ellipse, Line, ParamCurve, Point, Rect, Shape, Stroke, Vec2},
};

use super::outlines::{self, CANVAS_SIZE, VOCAL_FOLDS, make_curve};
use crate::{
    app::theme::Palette,
    coach::{Articulation, ArticulatorPose, LipShape},
};

const PATH_TOLERANCE: f64 = 0.05;
const OUTLINE_WIDTH: f64 = 1.3;

pub fn render_articulation(articulation: &Articulation, size_pixels: u16, palette: &Palette) -> ColorImage {
    let mut canvas = Canvas {
        context: RenderContext::new(size_pixels, size_pixels),
        colours: Colours::from_palette(palette),
    };
    canvas.context.set_transform(Affine::scale(f64::from(size_pixels) / CANVAS_SIZE));
    let frame = Rect::new(0.0, 0.0, CANVAS_SIZE, CANVAS_SIZE).to_rounded_rect(16.0);
    canvas.context.push_clip_layer(&frame.to_path(PATH_TOLERANCE));
    canvas.fill_shape(&frame, palette.page);
    canvas.paint_head(articulation);
    canvas.paint_cues(articulation);
    canvas.paint_front_lips(&articulation.pose, Point::new(24.0, 186.0));
    if let Some(end) = &articulation.glide {
        canvas.paint_arrow(&[(45.0, 186.0), (54.0, 186.0)], canvas.colours.air);
        canvas.paint_front_lips(end, Point::new(76.0, 186.0));
    }
    canvas.context.pop_layer();
    canvas.context.flush();
    let mut pixmap = Pixmap::new(size_pixels, size_pixels);
    canvas.context.render(&mut pixmap, &mut Resources::new());
    ColorImage::from_rgba_premultiplied([usize::from(size_pixels); 2], pixmap.data_as_u8_slice())
}

#[derive(Clone, Copy)]
struct Colours {
    head: Color32,
    outline: Color32,
    flesh: Color32,
    flesh_outline: Color32,
    air: Color32,
    voice: Color32,
    contact: Color32,
}

impl Colours {
    fn from_palette(palette: &Palette) -> Self {
        let head = palette.brand.tint.lerp_to_gamma(palette.brand.solid, 0.16);
        Colours {
            head,
            outline: head.lerp_to_gamma(palette.brand.foreground, 0.6),
            flesh: palette.wrong.solid.lerp_to_gamma(palette.wrong.tint, 0.42),
            flesh_outline: palette.wrong.foreground,
            air: palette.good.solid,
            voice: palette.accented.solid,
            contact: palette.text,
        }
    }
}

struct Canvas {
    context: RenderContext,
    colours: Colours,
}

impl Canvas {
    fn paint_head(&mut self, articulation: &Articulation) {
        let (pose, Colours { head, outline, flesh, flesh_outline, .. }) = (&articulation.pose, self.colours);
        self.paint_outlined(&outlines::trace_tongue(pose), flesh, flesh_outline);
        for tooth in outlines::trace_teeth(pose) {
            self.paint_outlined(&tooth, Color32::WHITE, outline);
        }
        let nasal = articulation.class == PhoneClass::Nasal;
        self.paint_outlined(&outlines::trace_skull(), head, outline);
        for (part, lip) in [outlines::trace_palate(pose, nasal), outlines::trace_jaw(pose)]
            .iter()
            .zip(outlines::make_lip_masks(pose))
        {
            self.paint_outlined(part, head, outline);
            self.context.push_clip_layer(&lip.to_path(PATH_TOLERANCE));
            self.paint_outlined(part, flesh, flesh_outline);
            self.context.pop_layer();
        }
        let eyelid = make_curve(&[(60.0, 17.0), (68.0, 21.0), (78.0, 18.0)]);
        self.stroke_shape(&eyelid, Stroke::new(2.0), outline);
    }

    /// Paints the cues for tongue movement, airflow and voicing.
    fn paint_cues(&mut self, articulation: &Articulation) {
        let Colours { air, voice, contact, flesh_outline, outline, .. } = self.colours;
        if let Some(end) = &articulation.glide {
            let (from, to) =
                (outlines::trace_tongue_surface(&articulation.pose), outlines::trace_tongue_surface(end));
            self.stroke_shape(
                &make_curve(&to[..5]),
                Stroke::new(1.6).with_dashes(0.0, [3.0, 4.0]),
                flesh_outline,
            );
            let highest = if to[2].1 <= to[3].1 { 2 } else { 3 };
            self.paint_arrow(
                &[(from[highest].0, from[highest].1 + 10.0), (to[highest].0, to[highest].1 + 3.0)],
                contact,
            );
        }
        if let Some((x, y)) = articulation.constriction {
            self.stroke_shape(&Circle::new((f64::from(x), f64::from(y)), 13.0), Stroke::new(1.3), contact);
        }
        let (x, y) = outlines::locate_mouth_opening(&articulation.pose);
        let (has_burst, has_airflow) = match articulation.class {
            PhoneClass::Nasal => {
                let nasal_airflow = [
                    (154.0, 128.0),
                    (155.0, 88.0),
                    (141.0, 63.0),
                    (100.0, 51.0),
                    (56.0, 54.0),
                    (36.0, 66.0),
                    (22.0, 77.0),
                ];
                self.paint_arrow(&nasal_airflow, air);
                (false, false)
            }
            class => (matches!(class, PhoneClass::Stop | PhoneClass::Affricate), class != PhoneClass::Stop),
        };
        if has_airflow {
            self.paint_arrow(&[(x, y), (4.0, y)], air);
        }
        for angle in [-0.9, 0.0, 0.9].into_iter().filter(|&angle| has_burst && !(has_airflow && angle == 0.0))
        {
            let point_at = |distance: f64| Point::new(x + 4.0, y) - Vec2::from_angle(angle) * distance;
            self.stroke_shape(&Line::new(point_at(9.0), point_at(18.0)), Stroke::new(2.6), air);
        }
        let (x, y) = VOCAL_FOLDS;
        if articulation.is_voiced {
            let wave: Vec<_> = (-5..=5)
                .map(|i| {
                    (x + 3.6 * f64::from(i), y + f64::from((i & 1) * 2 - 1) * f64::from(7 - i32::abs(i)))
                })
                .collect();
            self.stroke_shape(&make_curve(&wave), Stroke::new(2.4), voice);
        } else {
            for side in [-1.0, 1.0] {
                self.stroke_shape(
                    &make_curve(&[(x + 8.0 * side, y), (x + 5.0 * side, y)]),
                    Stroke::new(2.8),
                    outline,
                );
            }
        }
    }

    /// Adds a front view, since lip rounding is not visible in the midsagittal view.
    fn paint_front_lips(&mut self, pose: &ArticulatorPose, centre: Point) {
        let Colours { flesh, flesh_outline, .. } = self.colours;
        let open = 1.2 + 0.22 * f64::from(pose.jaw_opening);
        let (width, gap, thickness) = match pose.lips {
            LipShape::Relaxed => (15.0, open, 4.0),
            LipShape::Spread => (19.0, open, 3.2),
            LipShape::Flared => (11.5, open + 1.5, 4.6),
            LipShape::Rounded => (8.5, 3.0, 5.5),
            LipShape::Closed => (15.0, 0.2, 5.0),
            LipShape::OnTeeth => (15.0, 2.0, 3.5),
        };
        let is_rounded = matches!(pose.lips, LipShape::Flared | LipShape::Rounded);
        let shape = |width: f64, height: f64, bow: f64| {
            if is_rounded {
                return Ellipse::new(centre, (width, height), 0.0).to_path(PATH_TOLERANCE);
            }
            let to_point = |x: f64, y: f64| centre + Vec2::new(x * width, y * height);
            let mut path = BezPath::new();
            path.move_to(to_point(-1.0, 0.0));
            path.curve_to(to_point(-0.6, -0.6), to_point(-0.35, -1.0 - bow), to_point(0.0, bow - 1.0));
            path.curve_to(to_point(0.35, -1.0 - bow), to_point(0.6, -0.6), to_point(1.0, 0.0));
            path.curve_to(to_point(0.55, 1.35), to_point(-0.55, 1.35), to_point(-1.0, 0.0));
            path.close_path();
            path
        };
        self.paint_outlined(&shape(width, gap + thickness, 0.2), flesh, flesh_outline);
        let opening = shape(width - if is_rounded { thickness } else { 2.5 }, gap, 0.0);
        let are_teeth_visible = pose.lips == LipShape::OnTeeth
            || pose.is_tongue_out()
            || pose.jaw_opening <= 2 && pose.lips != LipShape::Rounded;
        let inside =
            if are_teeth_visible { Color32::WHITE } else { flesh.lerp_to_gamma(Color32::BLACK, 0.8) };
        self.paint_outlined(&opening, inside, flesh_outline);
        if pose.is_tongue_out() {
            let tip = Ellipse::new(centre + Vec2::new(0.0, 2.8), (7.5, 3.6), 0.0);
            self.paint_outlined(&tip, flesh.lerp_to_gamma(Color32::WHITE, 0.3), flesh_outline);
        }
    }

    fn paint_arrow(&mut self, points: &[(f64, f64)], colour: Color32) {
        let mut path = make_curve(points);
        if let Some(last) = path.segments().last() {
            let (tip, angle) = (last.end(), (last.eval(0.9) - last.end()).angle());
            for spread in [-0.6, 0.6] {
                path.move_to(tip);
                path.line_to(tip + Vec2::from_angle(angle + spread) * 6.0);
            }
        }
        self.stroke_shape(&path, Stroke::new(2.4), colour);
    }

    fn paint_outlined(&mut self, shape: &impl Shape, fill: Color32, outline: Color32) {
        self.fill_shape(shape, fill);
        self.stroke_shape(shape, Stroke::new(OUTLINE_WIDTH), outline);
    }

    fn fill_shape(&mut self, shape: &impl Shape, colour: Color32) {
        self.context.set_paint(AlphaColor::from_rgb8(colour.r(), colour.g(), colour.b()));
        self.context.fill_path(&shape.to_path(PATH_TOLERANCE));
    }

    fn stroke_shape(&mut self, shape: &impl Shape, stroke: Stroke, colour: Color32) {
        self.context.set_paint(AlphaColor::from_rgb8(colour.r(), colour.g(), colour.b()));
        self.context.set_stroke(stroke);
        self.context.stroke_path(&shape.to_path(PATH_TOLERANCE));
    }
}
