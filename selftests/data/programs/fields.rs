// SPDX-License-Identifier: GPL-2.0
// Each function touches one field.

pub struct Stats {
    hits: u64,
    misses: u64,
}

pub struct Session {
    id: u32,
    stats: Stats,
}

#[inline(never)]
fn count_hit(session: &mut Session) {
    session.stats.hits += 1;
}

#[inline(never)]
fn sum_misses(sessions: &[Session]) -> u64 {
    sessions.iter().fold(0, |sum, session| sum.rotate_left(1) ^ session.stats.misses)
}

fn main() {
    let rounds: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let mut sessions: Vec<Session> =
        (0..64).map(|id| Session { id, stats: Stats { hits: 0, misses: rounds } }).collect();
    let mut sum = 0;

    for _ in 0..rounds * 8 {
        sessions.iter_mut().for_each(count_hit);
        sum ^= sum_misses(&sessions);
    }
    println!("{} {} {}", sum, sessions[1].id, sessions[1].stats.hits);
}
