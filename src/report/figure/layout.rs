//! Lays a figure out on the page: title, legend, frames and labels.

use super::axis::{Axis, Extent, Ticks};
use super::colour::INK;
use super::svg::{self, Path, Pen, Svg, Type};
use super::thin::Frame;
use super::{Chart, Figure, Layer, Panel, Shape, notes};
use crate::error::Result;

const WIDTH: f64 = 900.0;
const MARGIN: f64 = 14.0;
/// The height of a line of text, with the space around it.
const LINE: f64 = 22.0;
const PANEL_GAP: f64 = 10.0;
/// The least pixels between labelled ticks, along and up.
const TICK_SPACING: [f64; 2] = [64.0, 30.0];
const CATEGORY_WIDTH: f64 = 240.0;

const TITLE: Type = Type { style: r#" font-weight="bold""#, ..Type::new(15.0, "middle") };
const LABEL: Type = Type::new(14.0, "middle");
const TICK: Type = Type::new(12.5, "middle");
const LEGEND: Type = Type::new(12.5, "start");
const RULE: Pen = Pen::new(INK, 0.8);

impl Figure<'_> {
    pub fn to_svg(&self) -> Result<Vec<u8>> {
        let (mut body, mut y) = (Svg::default(), MARGIN / 2.0);
        let title = TITLE.fit(&self.title, WIDTH - 2.0 * MARGIN);
        if !title.is_empty() {
            body.text(&title, [WIDTH / 2.0, y + LINE / 2.0], TITLE);
            y += LINE;
        }
        for row in &self.rows {
            let (top, width) = (y, WIDTH / row.len() as f64);
            for (index, chart) in row.iter().enumerate() {
                y = y.max(chart.draw(&mut body, [index as f64 * width, (index + 1) as f64 * width], top)?);
            }
        }
        let (height, name) = ((y + MARGIN / 2.0).ceil(), svg::escape(if title.is_empty() { "Plot" } else { &title }));
        Ok(format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img" font-family="Helvetica, Arial, sans-serif" fill="{INK}" stroke-linecap="round" stroke-linejoin="round">
<title>{name}</title>
<rect width="{WIDTH}" height="{height}" fill="#fff"/>
{}</svg>
"##,
            body.0
        )
        .into_bytes())
    }
}

impl Chart<'_> {
    /// Returns the pixel at which the chart ends.
    fn draw(&self, svg: &mut Svg, [left, right]: [f64; 2], mut y: f64) -> Result<f64> {
        let mut along = Extent::new(self.log_x);
        let ups: Vec<(Axis, Ticks)> = self.panels.iter().map(|panel| panel.axis(&mut along)).collect::<Result<_>>()?;
        let labels = ups.iter().flat_map(|(_, ticks)| &ticks.labelled);
        let inset = MARGIN + LINE + labels.map(|(_, label)| TICK.width(label)).fold(0.0, f64::max);
        let margin = if self.panels.iter().any(Panel::is_filled) { 0.0 } else { 0.012 };
        let x = along.axis([margin; 2])?.placed(left + inset + 4.0, right - 1.5 * MARGIN);
        let (x_ticks, middle, room) =
            (x.ticks((x.to - x.from) / TICK_SPACING[0]), (x.from + x.to) / 2.0, x.to - x.from);

        if !self.heading.is_empty() {
            svg.text(&LABEL.fit(&self.heading, room), [middle, y + LINE / 2.0], LABEL);
            y += LINE;
        }
        if self.panels.is_empty() {
            return Ok(y);
        }
        y = self.legend(svg, x.pixels(), y) + 4.0 - PANEL_GAP;
        for (panel, (up, y_ticks)) in self.panels.iter().zip(&ups) {
            y += PANEL_GAP + panel.height;
            let frame = Frame { x, y: up.placed(y, y - panel.height) };
            panel.draw(svg, frame)?;
            panel.draw_frame(svg, frame, &x_ticks, y_ticks);
            // A label that is too long for its panel is set smaller before it is cut.
            let label = format!("{}{}", panel.y_label, y_ticks.factor);
            let size = (LABEL.size * (panel.height + PANEL_GAP) / LABEL.width(&label)).clamp(11.0, LABEL.size).floor();
            let font = Type { size, ..LABEL };
            let label =
                font.fit(&panel.y_label, panel.height + PANEL_GAP - font.width(&y_ticks.factor)) + &y_ticks.factor;
            svg.upright_text(&label, [left + MARGIN + 4.0, y - panel.height / 2.0], font);
        }
        for (value, label) in &x_ticks.labelled {
            svg.text(label, [x.pixel(*value), y + 0.6 * LINE], TICK);
        }
        svg.text(&(LABEL.fit(&self.x_label, room) + &x_ticks.factor), [middle, y + 1.55 * LINE], LABEL);
        Ok(y + 2.1 * LINE)
    }

    /// In rows above the panels, where it hides no data. Returns the pixel at which it ends.
    fn legend(&self, svg: &mut Svg, [left, right]: [f64; 2], mut y: f64) -> f64 {
        const KEY: f64 = 24.0;
        let mut named: Vec<&Layer> = Vec::new();
        for layer in self.panels.iter().flat_map(|panel| &panel.layers) {
            if !layer.name.is_empty() && named.iter().all(|known| known.name != layer.name) {
                named.push(layer);
            }
        }
        let mut x = right;
        for layer in named {
            let name = LEGEND.fit(&layer.name, (right - left) / 2.0);
            if x + KEY + LEGEND.width(&name) > right {
                (x, y) = (left, y + LINE);
            }
            layer.draw_key(svg, [x + 9.0, y - LINE / 2.0]);
            svg.text(&name, [x + KEY, y - LINE / 2.0], LEGEND);
            x += KEY + LEGEND.width(&name) + 14.0;
        }
        y
    }
}

impl Panel<'_> {
    /// Whether its contents reach the frame.
    fn is_filled(&self) -> bool {
        self.layers.iter().any(|layer| matches!(layer.shape, Shape::Image { .. } | Shape::Bar { .. }))
    }

    /// Its y axis. The shared x axis is widened on the way.
    fn axis(&self, along: &mut Extent) -> Result<(Axis, Ticks)> {
        let mut up = Extent::new(self.log_y);
        self.layers.iter().for_each(|layer| layer.shape.extend(along, &mut up));
        if !self.layers.iter().any(|layer| matches!(layer.shape, Shape::Dots { .. })) {
            up.hold_all();
        }
        let has_ticks = self.layers.iter().any(|layer| matches!(layer.shape, Shape::Ticks { .. }));
        let axis = up.axis(if self.is_filled() { [0.0; 2] } else { [if has_ticks { 0.08 } else { 0.05 }, 0.05] })?;
        if self.categories.is_empty() {
            let most = (self.height / TICK_SPACING[1]).clamp(5.5, 9.0);
            return Ok((axis, if self.is_filled() { axis.whole_ticks(most) } else { axis.ticks(most) }));
        }
        let names = self.categories.iter().map(|name| TICK.fit(name, CATEGORY_WIDTH));
        Ok((axis, Ticks { labelled: (0..).map(|row| -f64::from(row)).zip(names).collect(), ..Ticks::default() }))
    }

    /// A nested viewport clips, with no id that could clash when plots share a page.
    fn draw(&self, svg: &mut Svg, frame: Frame) -> Result<()> {
        let ([x, right], [y, _]) = (frame.x.pixels(), frame.y.pixels());
        let (width, height) = (right - x, self.height);
        svg.element(format_args!(
            r#"<svg x="{x:.2}" y="{y:.2}" width="{width:.2}" height="{height}" viewBox="{x:.2} {y:.2} {width:.2} {height}">"#
        ));
        self.layers.iter().try_for_each(|layer| layer.draw(svg, frame))?;
        notes::draw(svg, frame, &self.layers, &self.notes);
        svg.element(format_args!("</svg>"));
        Ok(())
    }

    fn draw_frame(&self, svg: &mut Svg, frame: Frame, x_ticks: &Ticks, y_ticks: &Ticks) {
        let ([left, right], [top, bottom]) = (frame.x.pixels(), frame.y.pixels());
        let along = lengths(x_ticks).flat_map(|(value, length)| {
            let x = frame.x.pixel(value);
            [[[x, bottom], [x, bottom - length]], [[x, top], [x, top + length]]]
        });
        let up = lengths(y_ticks).filter(|_| self.categories.is_empty()).flat_map(|(value, length)| {
            let y = frame.y.pixel(value);
            [[[left, y], [left + length, y]], [[right, y], [right - length, y]]]
        });
        svg.stroke(&Path::of_segments(along.chain(up)), RULE);
        svg.stroke(&Path::rectangle([left, right], [top, bottom]), RULE);
        for (value, label) in &y_ticks.labelled {
            svg.text(label, [left - 6.0, frame.y.pixel(*value)], Type { anchor: "end", ..TICK });
        }
    }
}

/// Each tick's value, and its length in pixels.
fn lengths(ticks: &Ticks) -> impl Iterator<Item = (f64, f64)> {
    ticks.labelled.iter().map(|tick| (tick.0, 5.0)).chain(ticks.minor.iter().map(|&value| (value, 2.5)))
}
