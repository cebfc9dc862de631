//! What a playtest keeps an eye on: signals, and values from tick to tick.

use std::sync::{Arc, Mutex, PoisonError};

use catalog::{Result, count, list_some};
use godot::prelude::*;

use super::expression::Scope;
use super::{nodes, tick};
use crate::engine::{self, field};
use crate::values;

const SHOWN: usize = 6;

/// How often a signal came, and the first few times.
type Heard = Arc<Mutex<(usize, Vec<String>)>>;

#[derive(Default)]
pub struct Watches {
    signals: Vec<(String, Heard)>,
    values: Vec<Trace>,
}

struct Trace {
    text: String,
    /// Nothing while the expression has no value.
    now: Option<Variant>,
    /// The first few values, and the newest, with their ticks.
    seen: Vec<(u64, String)>,
    changes: usize,
    range: Option<(f64, f64)>,
}

impl Watches {
    /// A node stands for the signals that its script declares.
    pub fn add(&mut self, text: &str) -> Result<()> {
        let value = Scope::root().value(text)?;
        let script = engine::object::<Node>(&value).and_then(|node| Some((node.get_script()?, node)));
        if let Ok(signal) = value.try_to::<Signal>() {
            self.listen(text.into(), &signal);
        } else if let Some((script, node)) = script.filter(|(script, _)| !script.get_script_signal_list().is_empty()) {
            for name in script.get_script_signal_list().iter_shared().map(|it| field(&it, "name").to_string()) {
                self.listen(format!("{text}.{name}"), &Signal::from_object_signal(&node, &name));
            }
        } else {
            let mut trace = Trace { text: text.into(), now: None, seen: Vec::new(), changes: 0, range: None };
            trace.record(Some(value));
            self.values.push(trace);
        }
        Ok(())
    }

    fn listen(&mut self, label: String, signal: &Signal) {
        let heard = Heard::default();
        self.signals.push((label, Arc::clone(&heard)));
        let listener = Callable::from_fn("watch", move |arguments: &[&Variant]| {
            let given = list_some(arguments.iter().map(|argument| nodes::brief(argument)), SHOWN);
            let (times, first) = &mut *heard.lock().unwrap_or_else(PoisonError::into_inner);
            *times += 1;
            if first.len() < SHOWN {
                first.push(if given.is_empty() { tick().to_string() } else { format!("{} ({given})", tick()) });
            }
        });
        signal.to_variant().call("connect", vslice![listener]);
    }

    pub fn sample(&mut self) {
        for trace in &mut self.values {
            trace.record(Scope::root().value(&trace.text).ok());
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let signals =
            self.signals.iter().map(|(label, heard)| match &*heard.lock().unwrap_or_else(PoisonError::into_inner) {
                (0, _) => format!("signal {label}: never"),
                (times, first) => {
                    let more = if *times > first.len() { ", …" } else { "" };
                    format!("signal {label}: {}, at tick {}{more}", count(*times, "time"), first.join(", "))
                }
            });
        signals.chain(self.values.iter().map(Trace::line)).collect()
    }
}

impl Trace {
    fn record(&mut self, value: Option<Variant>) {
        if value == self.now {
            return;
        }
        self.changes += usize::from(!self.seen.is_empty());
        self.seen.truncate(SHOWN - 1);
        self.seen.push((tick(), value.as_ref().map_or("gone".into(), nodes::brief)));
        let is_number = |value: &&Variant| matches!(value.get_type(), VariantType::INT | VariantType::FLOAT);
        if let Some(number) = value.as_ref().filter(is_number).and_then(|it| it.try_to_relaxed::<f64>().ok()) {
            self.range = Some(self.range.map_or((number, number), |(low, high)| (low.min(number), high.max(number))));
        }
        self.now = value.map(values::detached);
    }

    fn line(&self) -> String {
        let at = |(tick, value): &(u64, String)| format!("{value} at tick {tick}");
        let course = match self.seen.as_slice() {
            [(_, value)] => format!("stays {value}"),
            [first, .., last] if self.changes >= SHOWN => {
                let number = catalog::value::write_number;
                let range = self.range.map(|(low, high)| format!(", min {}, max {}", number(low), number(high)));
                format!("from {} to {}, {} changes{}", at(first), at(last), self.changes, range.unwrap_or_default())
            }
            all => list_some(all.iter().map(at), SHOWN),
        };
        format!("value {}: {course}", self.text)
    }
}
