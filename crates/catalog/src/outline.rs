//! A scene's tree as text, in as few lines as tell it truly.

use std::fmt::Write;

/// Runs of like siblings shorter than this are spelt out.
const SHORTEST_FOLD: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    pub name: String,
    /// What follows the name: its type, script, groups.
    pub details: String,
    pub children: Vec<Outline>,
}

impl Outline {
    /// How many nodes it has, itself included.
    pub fn size(&self) -> usize {
        1 + self.children.iter().map(Self::size).sum::<usize>()
    }

    fn height(&self) -> usize {
        self.children.iter().map(|child| child.height() + 1).max().unwrap_or(0)
    }

    fn stem(&self) -> &str {
        self.name.trim_end_matches(|c: char| c.is_ascii_digit())
    }

    fn is_like(&self, other: &Self) -> bool {
        self.stem() == other.stem() && self.details == other.details && self.children == other.children
    }

    /// To `depth` levels below the top, or else to as many as fit in `bytes`.
    pub fn render(&self, depth: Option<usize>, fold: bool, bytes: usize) -> String {
        let at_depth = |depth: usize| {
            let mut text = String::new();
            write_siblings(&mut text, std::slice::from_ref(self), 0, depth, fold);
            text.truncate(text.trim_end().len());
            text
        };
        if let Some(depth) = depth {
            return at_depth(depth);
        }
        let whole = at_depth(usize::MAX);
        if whole.len() <= bytes || self.height() <= 1 {
            return whole;
        }
        let fitting = (1..self.height()).map(at_depth).take_while(|text| text.len() <= bytes).last();
        fitting.unwrap_or_else(|| at_depth(1))
            + "\n+N counts the nodes below that are left out; ask for them with \"node\"."
    }
}

fn write_siblings(text: &mut String, siblings: &[Outline], level: usize, depth: usize, fold: bool) {
    let runs = siblings.chunk_by(|a, b| fold && a.is_like(b));
    for run in runs.flat_map(|run| run.chunks(if run.len() < SHORTEST_FOLD { 1 } else { run.len() })) {
        let first = &run[0];
        text.extend(std::iter::repeat_n(' ', level));
        text.push_str(&first.name);
        if let [_, .., last] = run {
            let _ = write!(text, "…{} ×{}", last.name, run.len());
        }
        let _ = write!(text, " {}", first.details);
        if level == depth && !first.children.is_empty() {
            let _ = write!(text, " +{}", first.size() - 1);
        }
        text.push('\n');
        if level < depth {
            write_siblings(text, &first.children, level + 1, depth, fold);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(name: &str, children: Vec<Outline>) -> Outline {
        Outline { name: name.into(), details: "(Node)".into(), children }
    }

    #[test]
    fn like_siblings_fold_and_unlike_ones_do_not() {
        let mut coins: Vec<_> = (1..=5).map(|n| node(&format!("Coin{n}"), vec![node("Shape", vec![])])).collect();
        coins.push(node("Coin6", vec![]));
        assert_eq!(
            node("Main", coins).render(None, true, 1000),
            "Main (Node)\n Coin1…Coin5 ×5 (Node)\n  Shape (Node)\n Coin6 (Node)"
        );
    }

    #[test]
    fn a_tree_that_does_not_fit_loses_its_deepest_levels() {
        let tree = node("A", vec![node("B", vec![node("C", vec![node("D", vec![]), node("E", vec![])])])]);
        assert!(tree.render(None, true, 40).starts_with("A (Node)\n B (Node)\n  C (Node) +2\n+N counts"));
    }
}
