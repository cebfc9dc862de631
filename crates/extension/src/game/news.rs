//! What a game has logged, in as few lines as tell it.

use std::collections::VecDeque;

use catalog::count;
use catalog::value::shorten;

use crate::engine::log::{Level, Line};

const KEPT_FAULTS: usize = 500;
const SHOWN_FAULTS: usize = 8;
const SHOWN_OUTPUT: usize = 12;
const LONGEST_LINE: usize = 300;

#[derive(Default)]
pub struct News {
    /// The distinct errors and warnings, each with how often it came.
    faults: Vec<(Line, usize)>,
    /// The last lines of output, likewise.
    output: VecDeque<(Line, usize)>,
    earlier_output: usize,
}

impl News {
    pub fn add(&mut self, line: Line) {
        let is_output = line.level == Level::Output;
        let has_room = self.faults.len() < KEPT_FAULTS * if line.level == Level::Error { 2 } else { 1 };
        let known = if is_output { self.output.back_mut() } else { self.faults.iter_mut().find(|(it, _)| *it == line) };
        match known.filter(|(known, _)| *known == line) {
            Some((_, times)) => *times += 1,
            None if is_output => self.output.push_back((line, 1)),
            None if has_room => {
                self.faults.push((line, 1));
            }
            None => {}
        }
        if self.output.len() > SHOWN_OUTPUT {
            self.earlier_output += self.output.pop_front().map_or(0, |(_, times)| times);
        }
    }

    /// How many distinct errors hold none of the `allowed` texts.
    pub fn errors(&self, allowed: &[String]) -> usize {
        let counts = |line: &Line| !allowed.iter().any(|text| !text.is_empty() && line.to_string().contains(text));
        self.faults.iter().filter(|(line, _)| line.level == Level::Error && counts(line)).count()
    }

    /// Each line starts with a line break.
    pub fn render(mut self) -> String {
        self.faults.sort_by_key(|(line, _)| line.level != Level::Error);
        let fold = |(line, times): &(Line, usize)| {
            let mark = if line.level == Level::Output { "> " } else { "" };
            let text = shorten(line.to_string().replace('\n', " ⏎ "), LONGEST_LINE);
            format!("\n{mark}{text}{}", if *times > 1 { format!(" (×{times})") } else { String::new() })
        };
        let left_out =
            |amount: usize, noun: &str| (amount > 0).then(|| format!("\n… {} in inspect log", count(amount, noun)));
        let faults = self.faults.iter().take(SHOWN_FAULTS).map(fold);
        let faults = faults.chain(left_out(self.faults.len().saturating_sub(SHOWN_FAULTS), "more error"));
        faults.chain(left_out(self.earlier_output, "earlier line")).chain(self.output.iter().map(fold)).collect()
    }
}
