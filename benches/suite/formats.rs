//! Reading text, in bytes a second.

use criterion::{Criterion, Throughput};
use quietbeam::formats::{Selection, read_scan};

const ROWS: usize = 200_000;

fn table(header: &str, row: impl Fn(f64, f64) -> String) -> String {
    let rows = (0..ROWS).map(|i| row(5.0 + i as f64 * 5e-4, (i * 7919 % 10_007) as f64));
    rows.fold(header.to_owned(), |text, row| text + &row)
}

pub fn bench(criterion: &mut Criterion) {
    let files = [
        ("xye", table("# angle counts error\n", |x, y| format!(" {x:.7e}  {y:.7e}  {:.7e}\n", y.sqrt()))),
        ("csv", table("x,y\r\n", |x, y| format!("{x:.4},{y}\r\n"))),
        ("decimal_commas", table("x;y\r\n", |x, y| format!("{x:.4};{:.3}\r\n", y / 7.0).replace('.', ","))),
        ("quoted", table("\"x\",\"y\"\n", |x, y| format!("\"{x:.4}\",\"{:.3}\"\n", y / 7.0))),
        ("spec", table("#S 1 ascan\n#N 4\n#L th  s  mon  det\n", |x, y| format!("{x:.4} 1 100000 {y}\n"))),
    ];
    let mut group = criterion.benchmark_group("formats");
    for (name, text) in files {
        group.throughput(Throughput::Bytes(text.len() as u64));
        group.bench_function(name, |bencher| {
            bencher.iter(|| read_scan(text.as_bytes(), &Selection::default()).unwrap())
        });
    }
    group.finish();
}
