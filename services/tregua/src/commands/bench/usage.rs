//! What a tree of processes has used, from `/proc`.

use std::fs;
use std::ops::AddAssign;
use std::time::Duration;

use anyhow::Context;

/// `USER_HZ` is 100 wherever Linux runs today.
const TICK: Duration = Duration::from_millis(10);

/// Since each process started. A process that has ended counts with its parent.
#[derive(Default)]
pub(super) struct Usage {
    pub(super) cpu: Duration,
    pub(super) nats_cpu: Duration,
    pub(super) postgres_cpu: Duration,
    /// All that the root has resident, and each other process's share of what it has.
    pub(super) megabytes: f64,
    /// The most that the root alone has had resident.
    pub(super) root_peak_megabytes: f64,
}

/// The processor time that was used in some stretches of time, and their length.
#[derive(Clone, Copy, Default)]
pub(super) struct Spent {
    pub(super) cpu: Duration,
    pub(super) time: Duration,
}

struct Process {
    id: u32,
    parent: u32,
    name: String,
    cpu: Duration,
}

impl Usage {
    pub(super) fn of_tree(root: u32) -> anyhow::Result<Usage> {
        let entries = fs::read_dir("/proc").context("cannot list /proc")?.flatten();
        let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let all: Vec<_> = ids.filter_map(Process::read).collect();

        let root_peak_megabytes = megabytes(root, "status", "VmHWM:");
        let root_peak_megabytes = root_peak_megabytes.context("the assistant has ended")?;
        let mut usage = Usage { root_peak_megabytes, ..Usage::default() };
        let mut tree: Vec<_> = all.iter().filter(|process| process.id == root).collect();
        while let Some(process) = tree.pop() {
            tree.extend(all.iter().filter(|child| child.parent == process.id));
            usage.cpu += process.cpu;
            // The root may run the benchmark's own binary, which must not pay for half of its pages.
            let share = if process.id == root { "Rss:" } else { "Pss:" };
            usage.megabytes += megabytes(process.id, "smaps_rollup", share).unwrap_or_default();
            match process.name.as_str() {
                "nats-server" => usage.nats_cpu += process.cpu,
                "postgres" => usage.postgres_cpu += process.cpu,
                _ => {}
            }
        }
        Ok(usage)
    }

    /// The processor time since `earlier`, and the memory as it is now.
    pub(super) fn since(self, earlier: &Usage) -> Usage {
        Usage {
            cpu: self.cpu.saturating_sub(earlier.cpu),
            nats_cpu: self.nats_cpu.saturating_sub(earlier.nats_cpu),
            postgres_cpu: self.postgres_cpu.saturating_sub(earlier.postgres_cpu),
            ..self
        }
    }
}

impl Spent {
    /// 1 is a whole core.
    pub(super) fn share_of_a_core(self) -> f64 {
        self.cpu.div_duration_f64(self.time)
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, more: Spent) {
        self.cpu += more.cpu;
        self.time += more.time;
    }
}

impl Process {
    fn read(id: u32) -> Option<Process> {
        Process::parse(id, &fs::read_to_string(format!("/proc/{id}/stat")).ok()?)
    }

    fn parse(id: u32, stat: &str) -> Option<Process> {
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = rest.split(' ').collect();
        // utime, stime, cutime and cstime.
        let ticks = fields.get(11..15)?.iter().map(|field| field.parse::<u32>().ok());
        let cpu = TICK * ticks.sum::<Option<u32>>()?;
        Some(Process { id, parent: fields.get(1)?.parse().ok()?, name: name.into(), cpu })
    }
}

fn megabytes(process: u32, file: &str, key: &str) -> Option<f64> {
    let text = fs::read_to_string(format!("/proc/{process}/{file}")).ok()?;
    let value = text.lines().find_map(|line| line.strip_prefix(key)?.strip_suffix(" kB"))?;
    Some(value.trim().parse::<f64>().ok()? * 1024.0 / 1e6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_charged_for_its_ended_children_whatever_its_name() {
        let stat = "7 (a) b (c) S 3 7 7 0 -1 4194304 90 0 0 0 100 20 3 4 20 0 1 0 5";
        let Process { parent, name, cpu, .. } = Process::parse(7, stat).unwrap();
        assert_eq!((parent, name.as_str(), cpu), (3, "a) b (c", Duration::from_millis(1270)));
    }
}
