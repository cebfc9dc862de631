//! What it costs to have the server and the addon there at all.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::harness::{Client, Godot, Project};
use crate::report::{Goal, Report, median, milliseconds};
use crate::subject::{SCENE, SUBJECTS, Subject, unfocused};

pub fn server(report: &mut Report) {
    let figures = SUBJECTS.map(|subject| {
        let (project, server) = subject.install();
        let mut bytes = 0;
        let start = median((0..11).map(|_| {
            let (command, mut listed) = (server(&project), None);
            let time = milliseconds(|| {
                let client = Client::connect(command);
                listed = Some((client.tools(), client));
            });
            bytes = listed.map_or(0, |(tools, _)| serde_json::to_string(&tools).unwrap().len());
            time
        }));
        let editor = subject.open(Godot::headless);
        editor.client.tools();
        (1..200).for_each(|x| subject.set(&editor, x));
        (start, bytes as f64 / 1024.0, resident_megabytes(editor.client.pid()))
    });
    report.compare("Spawn to tool list", "ms", figures.map(|figures| figures.0), Goal::Under(20.0));
    report.compare("Tool list", "KB", figures.map(|figures| figures.1), Goal::Under(12.0));
    report.compare(
        "Server's resident memory, after 200 calls",
        "MB",
        figures.map(|figures| figures.2),
        Goal::Under(15.0),
    );
}

pub fn idle(report: &mut Report) {
    for (kind, start) in [("headless", Godot::headless as fn(&Project) -> Godot), ("unfocused", unfocused)] {
        let project = Project::without_estragon(&[("main.tscn", SCENE)]);
        let plain = start(&project);
        let editors = SUBJECTS.map(|subject: Subject| subject.open(start));
        sleep(Duration::from_secs(3));
        // All three at once, so that whatever else the machine does meets them alike.
        let pids = [editors[0].godot.pid(), editors[1].godot.pid(), plain.pid()];
        let windows: Vec<_> = (0..9).map(|_| cpu_percent(pids)).collect();
        let [ours, peers, without] = [0, 1, 2].map(|editor| median(windows.iter().map(|window| window[editor])));
        const NOISE: f64 = 1.1;
        report.add(&format!("Idle CPU with no addon, {kind}"), "%", without, None, Goal::None);
        report.compare(
            &format!("Idle CPU, {kind} (goal: no addon + 10%)"),
            "%",
            [ours, peers],
            Goal::Under(without * NOISE),
        );
    }
}

fn resident_megabytes(pid: u32) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    first_number(status.split_once("VmRSS:").unwrap().1) / 1024.0
}

/// Of one core, over two seconds.
fn cpu_percent<const N: usize>(pids: [u32; N]) -> [f64; N] {
    let nanoseconds = |pid: u32| -> f64 {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
        threads
            .filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok())
            .map(|line| first_number(&line))
            .sum()
    };
    let (began, before) = (Instant::now(), pids.map(nanoseconds));
    sleep(Duration::from_secs(2));
    std::array::from_fn(|n| (nanoseconds(pids[n]) - before[n]) / began.elapsed().as_nanos() as f64 * 100.0)
}

fn first_number(text: &str) -> f64 {
    text.split_whitespace().next().unwrap().parse().unwrap()
}
