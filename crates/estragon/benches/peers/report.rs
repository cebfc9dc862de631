//! The table of results.

use std::fmt;
use std::time::Instant;

/// What Estragon's figure should be. Less is better in every row.
#[derive(Clone, Copy)]
pub enum Goal {
    None,
    Under(f64),
    /// At most the peer's, divided by this.
    TimesLess(f64),
}

#[derive(Default)]
pub struct Report {
    rows: Vec<[String; 6]>,
}

impl Report {
    /// `figures` are Estragon's and the peer's.
    pub fn compare(&mut self, what: &str, unit: &str, figures: [f64; 2], goal: Goal) {
        self.add(what, unit, figures[0], Some(figures[1]), goal);
    }

    pub fn add(&mut self, what: &str, unit: &str, ours: f64, peers: Option<f64>, goal: Goal) {
        let figure = |value: f64| {
            let decimals = (2.0 - value.max(0.01).log10().floor()).max(0.0) as usize;
            format!("{value:.decimals$} {unit}")
        };
        let (goal, met) = match goal {
            Goal::None => (String::new(), None),
            Goal::Under(most) => (format!("under {}", figure(most)), Some(ours < most)),
            Goal::TimesLess(times) => (format!("{times}x"), peers.map(|peers| ours * times <= peers)),
        };
        self.rows.push([
            what.into(),
            figure(ours),
            peers.map(figure).unwrap_or_default(),
            peers.map(|peers| format!("{:.1}x", peers / ours)).unwrap_or_default(),
            goal,
            met.map_or("", |met| if met { "met" } else { "MISSED" }).into(),
        ]);
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let head = ["Median", "Estragon", "godot-mcp", "Ratio", "Goal", ""].map(String::from);
        let width =
            |column: usize| self.rows.iter().chain([&head]).map(|row| row[column].len()).max().unwrap_or(0).max(3);
        let rule = std::array::from_fn(|column| "-".repeat(width(column)));
        for row in [&head, &rule].into_iter().chain(&self.rows) {
            for (column, cell) in row.iter().enumerate() {
                write!(out, "| {cell:0$} ", width(column))?;
            }
            writeln!(out, "|")?;
        }
        Ok(())
    }
}

pub fn milliseconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64() * 1000.0
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
