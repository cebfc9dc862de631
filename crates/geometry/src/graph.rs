//! Where the boxes of a node graph go. Links run from left to right, and a box's place is its top left corner.

use crate::Point;

/// The indices of the box that it leaves and of the one that it enters.
pub type Link = (usize, usize);

const GAP: Point = [80.0, 40.0];

/// The links that are left when each cycle is cut where it returns, as seen from the first boxes.
fn acyclic(amount: usize, links: &[Link]) -> (Vec<Link>, Vec<usize>) {
    let mut onward = vec![Vec::new(); amount];
    links.iter().rev().for_each(|&(from, to)| onward[from].push(to));
    let (mut kept, mut finished) = (Vec::new(), Vec::new());
    let (mut seen, mut open) = (vec![false; amount], vec![false; amount]);
    for first in 0..amount {
        let mut path = if seen[first] { Vec::new() } else { vec![first] };
        while let Some(&from) = path.last() {
            (seen[from], open[from]) = (true, true);
            match onward[from].pop() {
                Some(to) if open[to] => {}
                Some(to) => {
                    kept.push((from, to));
                    path.extend((!seen[to]).then_some(to));
                }
                None => {
                    open[from] = false;
                    finished.extend(path.pop());
                }
            }
        }
    }
    (kept, finished)
}

/// Each box's column. With `is_flow` a box stands just before the first that it feeds; else it stands as few steps
/// from the first box as it can be reached in.
fn columns(amount: usize, links: &[Link], is_flow: bool) -> Vec<usize> {
    if is_flow {
        let (kept, finished) = acyclic(amount, links);
        let mut before_end = vec![0; amount];
        for from in finished {
            before_end[from] =
                kept.iter().filter(|link| link.0 == from).map(|link| before_end[link.1] + 1).max().unwrap_or(0);
        }
        let last = before_end.iter().copied().max().unwrap_or(0);
        return before_end.into_iter().map(|steps| last - steps).collect();
    }
    let mut column = vec![None; amount];
    for first in 0..amount {
        let mut queue = std::collections::VecDeque::from([(first, usize::from(first > 0))]);
        while let Some((index, depth)) = queue.pop_front() {
            if column[index].is_none() {
                column[index] = Some(depth);
                queue.extend(links.iter().filter(|link| link.0 == index).map(|link| (link.1, depth + 1)));
            }
        }
    }
    column.into_iter().flatten().collect()
}

/// Places for all boxes, in columns, with linked boxes level with each other where they can be. In a flow of data,
/// links should come in the order of their inputs.
pub fn arrange(sizes: &[Point], links: &[Link], is_flow: bool) -> Vec<Point> {
    let column = columns(sizes.len(), links, is_flow);
    let mut groups = vec![Vec::new(); column.iter().max().map_or(0, |last| last + 1)];
    (0..sizes.len()).for_each(|index| groups[column[index]].push(index));
    let (mut places, mut x) = (vec![[0.0; 2]; sizes.len()], 0.0);
    for group in &groups {
        group.iter().for_each(|index| places[*index][0] = x);
        x += group.iter().map(|index| sizes[*index][0] + GAP[0]).fold(0.0, f32::max);
    }
    if is_flow {
        groups.reverse();
    }
    let mut is_done = vec![false; sizes.len()];
    for group in groups {
        let wish = |index: usize| {
            let linked = links.iter().enumerate().filter_map(|(order, link)| Some((order, other_end(*link, index)?)));
            let done: Vec<_> = linked.filter(|(_, other)| is_done[*other]).collect();
            let middle = done.iter().map(|(_, other)| places[*other][1] + sizes[*other][1] / 2.0).sum::<f32>()
                / done.len() as f32;
            done.first().map_or((f32::INFINITY, 0, index), |(order, _)| (middle, *order, index))
        };
        let mut wishes: Vec<_> = group.into_iter().map(wish).collect();
        wishes.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        // Stack them, and move the stack so that it is level with their wishes on average.
        let (mut y, mut misses) = (0.0, Vec::new());
        for &(middle, _, index) in &wishes {
            places[index][1] = y;
            misses.extend(middle.is_finite().then(|| middle - sizes[index][1] / 2.0 - y));
            y += sizes[index][1] + GAP[1];
        }
        let shift = (misses.iter().sum::<f32>() / misses.len().max(1) as f32).round();
        for (.., index) in wishes {
            places[index][1] += shift;
            is_done[index] = true;
        }
    }
    let top = places.iter().map(|place| place[1]).fold(0.0, f32::min);
    places.into_iter().map(|[x, y]| [x, y - top]).collect()
}

fn other_end((from, to): Link, index: usize) -> Option<usize> {
    (from == index).then_some(to).or((to == index).then_some(from))
}

fn overlap((a, a_size): (Point, Point), (b, b_size): (Point, Point)) -> bool {
    (0..2).all(|axis| {
        a[axis] < b[axis] + b_size[axis] + GAP[axis] / 2.0 && b[axis] < a[axis] + a_size[axis] + GAP[axis] / 2.0
    })
}

/// Gives each box that has no place a free one beside a box that it is linked to, or else below all. No other moves.
pub fn place(sizes: &[Point], links: &[Link], mut places: Vec<Option<Point>>, is_flow: bool) -> Vec<Point> {
    while let Some(unplaced) = places.iter().position(Option::is_none) {
        let before =
            |&(from, to): &Link| Some((from, places[to].filter(|_| places[from].is_none())?, -sizes[from][0] - GAP[0]));
        let after =
            |&(from, to): &Link| Some((to, places[from].filter(|_| places[to].is_none())?, sizes[from][0] + GAP[0]));
        let (before, after) = (links.iter().find_map(before), links.iter().find_map(after));
        let taken: Vec<_> = places.iter().zip(sizes).filter_map(|(place, size)| Some(((*place)?, *size))).collect();
        let below_all = || {
            let left = taken.iter().map(|(place, _)| place[0]).reduce(f32::min).unwrap_or(0.0);
            (
                unplaced,
                [left, taken.iter().map(|(place, size)| place[1] + size[1] + GAP[1]).reduce(f32::max).unwrap_or(0.0)],
                0.0,
            )
        };
        let (index, [x, y], step) = if is_flow { before.or(after) } else { after.or(before) }.unwrap_or_else(below_all);
        let mut at = [x + step, y];
        while let Some((place, size)) = taken.iter().find(|other| overlap((at, sizes[index]), **other)) {
            // Far from the origin a small step is lost to rounding.
            at[1] = (place[1] + size[1] + GAP[1]).max(at[1].next_up());
        }
        places[index] = Some(at);
    }
    places.into_iter().flatten().collect()
}

/// Whether `links` lead from one box to the other.
pub fn leads(links: &[Link], from: usize, to: usize) -> bool {
    let (mut open, mut seen) = (vec![from], std::collections::HashSet::new());
    while let Some(index) = open.pop() {
        if seen.insert(index) {
            open.extend(links.iter().filter(|link| link.0 == index).map(|link| link.1));
        }
    }
    seen.contains(&to)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZES: [Point; 6] =
        [[200.0, 400.0], [100.0, 50.0], [150.0, 90.0], [100.0, 50.0], [100.0, 200.0], [100.0, 50.0]];

    fn assert_apart(places: &[Point]) {
        for (a, b) in (0..places.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            assert!(!overlap((places[a], SIZES[a]), (places[b], SIZES[b])), "{a} and {b} in {places:?}");
        }
    }

    #[test]
    fn a_flow_runs_left_to_right_with_inputs_in_their_order() {
        let links = [(1, 0), (3, 1), (2, 1), (4, 2), (4, 0)];
        let places = arrange(&SIZES, &links, true);
        assert_apart(&places);
        assert!(links.iter().all(|&(from, to)| places[from][0] + SIZES[from][0] < places[to][0]), "{places:?}");
        assert!(places[3][1] < places[2][1]);
    }

    #[test]
    fn cycles_are_laid_out_too() {
        let links = [(0, 1), (1, 2), (2, 1), (1, 3), (3, 1), (2, 3), (4, 5), (5, 4)];
        let places = arrange(&SIZES, &links, false);
        assert_apart(&places);
        assert!(places[0][0] < places[1][0] && places[1][0] < places[2][0] && places[2][0] == places[3][0]);
        assert_apart(&arrange(&SIZES, &links, true));
        assert!(leads(&links, 0, 3) && !leads(&links, 3, 0));
    }

    #[test]
    fn new_boxes_go_beside_their_links_and_move_nothing() {
        let known = vec![Some([500.0, 0.0]), Some([300.0, 0.0]), None, None, None, None];
        let places = place(&SIZES, &[(1, 0), (3, 2), (2, 0), (0, 4)], known, true);
        assert_apart(&places);
        assert_eq!(places[..5], [[500.0, 0.0], [300.0, 0.0], [270.0, 90.0], [90.0, 90.0], [780.0, 0.0]]);
    }
}
