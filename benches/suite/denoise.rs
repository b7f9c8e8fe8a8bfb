pub fn bench(_criterion: &mut criterion::Criterion) {}
