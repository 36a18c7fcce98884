//! A benchmark's holes closed against the budget for one hole, as SVG.

use std::path::Path;

use amends_engine::bench::{Row, Table};
use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

/// By strategy. People who confuse red and green can tell these apart.
const COLORS: [RGBColor; 5] = [
    BLACK,
    RGBColor(110, 110, 110),
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
];

type Measure = fn(&Row) -> Option<f64>;

fn panel(
    area: &DrawingArea<SVGBackend, Shift>,
    table: &Table,
    axis: &str,
    measure: Measure,
) -> Result<()> {
    let mut strategies = table.strategies();
    strategies.retain(|&it| table.of(it).into_iter().any(|row| measure(row).is_some()));
    let all =
        strategies.iter().flat_map(|&it| table.of(it)).filter_map(measure).collect::<Vec<_>>();
    let most = all.iter().copied().fold(1.0, f64::max) * 1.2;
    let least = all.iter().copied().fold(most / 10.0, f64::min).max(most / 1e4) / 1.5;
    let mut chart = ChartBuilder::on(area)
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(56)
        .build_cartesian_2d((least..most).log_scale(), 0.0..100.0)?;
    let font = ("sans-serif", 16);
    let mut mesh = chart.configure_mesh();
    mesh.x_desc(axis).y_desc("Holes closed").label_style(font).light_line_style(TRANSPARENT);
    mesh.x_label_formatter(&|it| format!("{}", *it as f32));
    mesh.y_label_formatter(&|it| format!("{it:.0}%")).bold_line_style(BLACK.mix(0.1)).draw()?;
    for strategy in strategies {
        let rows = table.of(strategy);
        let closed = rows.iter().filter(|row| row.is_closed());
        let mut needs = closed.filter_map(|row| measure(row)).collect::<Vec<_>>();
        needs.sort_by(f64::total_cmp);
        let percent = |count: usize| 100.0 * count as f64 / rows.len() as f64;
        let stairs = needs.iter().enumerate().flat_map(|(count, need)| {
            [count, count + 1].map(|count| (need.max(least), percent(count)))
        });
        let points = [(least, 0.0)].into_iter().chain(stairs).chain([(most, percent(needs.len()))]);
        let style = COLORS[strategy as usize].stroke_width(2);
        chart
            .draw_series(LineSeries::new(points, style))?
            .label(format!("{strategy}: {} of {}", needs.len(), rows.len()))
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(font)
        .background_style(WHITE.mix(0.8));
    Ok(legend.draw()?)
}

pub fn write(path: &Path, rows: &[Row]) -> Result<()> {
    let mut panels: Vec<(&str, Measure)> = vec![("Seconds for one hole", |row| Some(row.seconds))];
    if rows.iter().any(|row| row.run.is_some()) {
        panels.push(("Output tokens for one hole", |row| {
            Some(row.run.as_ref()?.output_tokens as f64)
        }));
    }
    let (mut page, table) = (String::new(), Table::new(rows));
    {
        let size = (640 * panels.len() as u32, 420);
        let whole = SVGBackend::with_string(&mut page, size).into_drawing_area();
        whole.fill(&WHITE)?;
        for (area, (axis, measure)) in whole.split_evenly((1, panels.len())).iter().zip(panels) {
            panel(area, &table, axis, measure)?;
        }
        whole.present()?;
    }
    Ok(std::fs::write(path, page).map_err(amends_lean::Error::at(path))?)
}
