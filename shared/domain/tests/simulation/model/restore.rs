//! The operator starts Tregua on an old backup, or on an empty database.

use super::Sim;
use crate::story::Part;
use crate::world::*;

/// Long enough for all that was on its way to land.
const DOWNTIME: std::time::Duration = mins(1);

impl Sim {
    pub(super) fn restore(&mut self, steps_lost: usize) {
        if self.down_for(&Part::ROLES).is_some() {
            return;
        }
        Part::ROLES.into_iter().for_each(|role| self.stop(role, DOWNTIME));
        self.after(DOWNTIME - secs(5), move |sim| {
            // A known limit: a backup from between an end and a reopening takes the dispute for over.
            if sim.node.openings > 1 {
                return;
            }
            sim.wipe_nats();
            sim.store.go_back(steps_lost);
            sim.relays.forget();
            sim.witness.forget_message_numbers();
            sim.set_alarm(secs(5));
            for message in sim.store.case.transcript.clone() {
                sim.fetch(&message);
            }
        });
    }
}
