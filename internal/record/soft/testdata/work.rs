// Keeps Rust's maps, formatting, parsing and sorting busy for ever.
use std::collections::{BTreeMap, HashMap};

fn main() {
    loop {
        let mut counts: HashMap<String, f64> = HashMap::new();
        for i in 0..3000u64 {
            *counts.entry(format!("item-{}", i * 7919 % 1009)).or_default() += (i as f64).sqrt();
        }
        let sorted: BTreeMap<_, _> = counts.iter().map(|(k, v)| (k.to_uppercase(), format!("{v:.3}"))).collect();
        let mut values: Vec<f64> = sorted.values().map(|v| v.parse().unwrap()).collect();
        values.sort_by(f64::total_cmp);
        std::hint::black_box(values);
    }
}
