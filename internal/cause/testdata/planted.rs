// With --cfg slow and the vectorizer off, mix is called and the sum is scalar.
use std::hint::black_box;

#[cfg_attr(slow, inline(never))]
fn mix(v: u32) -> u32 {
    (v ^ v >> 7).wrapping_mul(31).wrapping_add(5)
}

#[inline(never)]
fn calls(values: &[u32]) -> u32 {
    let mut state: u32 = 1;
    for value in values {
        state = mix(state ^ value);
    }
    state
}

#[inline(never)]
fn adds(values: &[u32]) -> u32 {
    values.iter().fold(0, |sum: u32, value| sum.wrapping_add(value >> 3))
}

fn main() {
    let values: Vec<u32> = (0..1000).collect();
    let rounds: u32 = std::env::args().nth(1).unwrap().parse().unwrap();
    for _ in 0..rounds {
        black_box(calls(black_box(&values)));
        black_box(adds(black_box(&values)));
    }
}
