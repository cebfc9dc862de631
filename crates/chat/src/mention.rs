//! The search that `@` opens.

use frizbee::{Config, Matcher};

/// What is typed after the `@` that the caret stands behind. An address such as `a@b` is no mention.
pub fn query(before_caret: &str) -> Option<&str> {
    before_caret.rsplit(char::is_whitespace).next()?.strip_prefix('@')
}

/// The places of the best `most` of `candidates`, the best first.
pub fn search(query: &str, candidates: &[String], most: usize) -> Vec<usize> {
    if query.is_empty() {
        return (0..candidates.len().min(most)).collect();
    }
    let mut found = Matcher::new(query, &Config::default()).match_list(candidates);
    found.sort_by_key(|found| (std::cmp::Reverse(found.score), candidates[found.index as usize].len()));
    found.iter().take(most).map(|found| found.index as usize).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_letters_find_a_file() {
        assert_eq!([query("see @pl"), query("me@home"), query("@a b")], [Some("pl"), None, None]);
        let files = ["enemies/plant_layer.gd", "ui/menu.tscn", "player.gd", "уровень.tscn"].map(String::from);
        assert_eq!(search("playe", &files, 5), [2, 0]);
        assert_eq!(search("уров", &files, 5), [3]);
    }
}
