static mut SINK: u64 = 0;

fn keep(value: u64) {
    unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(SINK), value) }
}

#[inline(never)]
fn field(n: u64) {
    for i in 0..n {
        keep(i);
    }
}

#[inline(never)]
fn benchmark(n: u64) {
    for i in 0..n {
        if i % 3 == 0 {
            keep(i);
        }
    }
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let n = args[2].parse().unwrap();
    if args[1] == "f" {
        field(n)
    } else {
        benchmark(n)
    }
}
