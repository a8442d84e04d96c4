//! Line plots for the docs, as SVG.

use anyhow::Result;
use itertools::Itertools;
use maud::{Markup, html};

use crate::{Workspace, write_file};

/// Colours from the colour-blind-safe Okabe-Ito palette.
const COLOURS: [&str; 4] = ["#0072b2", "#56b4e9", "#d55e00", "#e69f00"];
const LEFT: f64 = 70.0;
const RIGHT: f64 = 520.0;
const TOP: f64 = 20.0;
const BOTTOM: f64 = 340.0;

/// Each axis spans its first to its last tick.
pub struct LinePlot {
    /// The x axis, then the y axis.
    pub axis_titles: [&'static str; 2],
    pub x_ticks: Vec<(f64, String)>,
    pub y_ticks: Vec<(f64, String)>,
    pub lines: Vec<PlotSeries>,
}

pub struct PlotSeries {
    pub name: String,
    /// An index into `COLOURS`, modulo its length.
    pub colour_index: usize,
    pub is_dashed: bool,
    pub points: Vec<(f64, f64)>,
}

fn to_pixel(ticks: &[(f64, String)], value: f64, from: f64, to: f64) -> f64 {
    let (first, last) = (ticks[0].0, ticks[ticks.len() - 1].0);
    (from + (to - from) * (value - first) / (last - first)).round()
}

fn render_text(x: f64, y: f64, anchor: &str, text: &str) -> Markup {
    html! { text x=(x) y=(y) dy="4" text-anchor=(anchor) { (text) } }
}

impl LinePlot {
    /// Writes `plots/{name}.svg` in the work directory, and prints its path.
    pub fn save(&self, workspace: &Workspace, name: &str) -> Result<()> {
        let path = workspace.work.join(format!("plots/{name}.svg"));
        write_file(&path, self.to_svg().as_bytes())?;
        println!("\nPlot: {}", path.display());
        Ok(())
    }

    fn to_svg(&self) -> String {
        let x = |value| to_pixel(&self.x_ticks, value, LEFT, RIGHT);
        let y = |value| to_pixel(&self.y_ticks, value, BOTTOM, TOP);
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 820 395" font-family="sans-serif" font-size="13" {
                rect width="820" height="395" fill="white" {}
                (render_text((LEFT + RIGHT) / 2.0, BOTTOM + 40.0, "middle", self.axis_titles[0]))
                g transform="rotate(-90)" {
                    (render_text(-(TOP + BOTTOM) / 2.0, 18.0, "middle", self.axis_titles[1]))
                }
                @for (value, label) in &self.x_ticks {
                    path d=(format!("M{} {TOP}V{BOTTOM}", x(*value))) stroke="#ddd" {}
                    (render_text(x(*value), BOTTOM + 16.0, "middle", label))
                }
                @for (value, label) in &self.y_ticks {
                    path d=(format!("M{LEFT} {}H{RIGHT}", y(*value))) stroke="#ddd" {}
                    (render_text(LEFT - 8.0, y(*value), "end", label))
                }
                @for (index, line) in self.lines.iter().enumerate() {
                    @let points = line.points.iter().map(|point| format!("{} {}", x(point.0), y(point.1))).join("L");
                    @let (legend_x, legend_y) = (RIGHT + 25.0, TOP + 10.0 + 22.0 * index as f64);
                    path d=(format!("M{points}M{legend_x} {legend_y}h26")) fill="none"
                        stroke=(COLOURS[line.colour_index % COLOURS.len()]) stroke-width="2"
                        stroke-dasharray=(if line.is_dashed { "6 4" } else { "none" }) {}
                    (render_text(legend_x + 34.0, legend_y, "start", &line.name))
                }
            }
        };
        svg.into_string() + "\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn first_and_last_ticks_map_to_plot_corners() {
        let ticks = |values: [f64; 2]| values.map(|value| (value, value.to_string())).into();
        let points = vec![(1.0, 0.0), (2.0, 5.0), (3.0, 10.0)];
        let lines = vec![PlotSeries { name: "rising".into(), colour_index: 0, is_dashed: false, points }];
        let plot = LinePlot {
            axis_titles: ["x", "y"],
            x_ticks: ticks([1.0, 3.0]),
            y_ticks: ticks([0.0, 10.0]),
            lines,
        };
        assert!(plot.to_svg().contains("M70 340L295 180L520 20M"));
    }

    #[test]
    fn labels_are_escaped() {
        let ticks = vec![(0.0, "<5".to_owned()), (1.0, "more".to_owned())];
        let plot = LinePlot {
            axis_titles: ["a & b", "y"],
            x_ticks: ticks.clone(),
            y_ticks: ticks,
            lines: Vec::new(),
        };
        let svg = plot.to_svg();
        assert!(svg.contains(">&lt;5</text>") && svg.contains(">a &amp; b</text>"), "{svg}");
    }
}
