//! Envelope matrices against nalgebra's dense ones.

use nalgebra::{DMatrix, DVector};
use quietbeam::linalg::envelope::Envelope;
use quietbeam::random::normals;
use rand::RngExt;

use crate::support::signals::rng;

/// A sum of outer products on a ragged profile with a border, and the same matrix in full.
fn ragged(seed: u64) -> (Envelope, DMatrix<f64>) {
    let rng = &mut rng(seed);
    let (size, widest, border) = (rng.random_range(1..90_usize), rng.random_range(1..40), rng.random_range(0..4));
    let first = |row: usize| if row + border >= size { 0 } else { row.saturating_sub(rng.random_range(0..widest)) };
    let profile: Vec<usize> = (0..size).map(first).collect();
    let (mut envelope, mut dense) = (Envelope::zeros(&profile), DMatrix::identity(size, size));
    (0..size).for_each(|row| envelope[(row, row)] = 1.0);
    for start in 0..size {
        let columns: Vec<usize> = (start..size).filter(|&row| profile[row] <= start).collect();
        let (values, mut vector) = (normals(rng, columns.len()), DVector::zeros(size));
        columns.iter().zip(&values).for_each(|(&column, &value)| vector[column] = value);
        envelope.add_outer(0.7, &columns, &values);
        dense += 0.7 * &vector * vector.transpose();
        assert!((envelope.quadratic(&columns, &values) / vector.dot(&(&dense * &vector)) - 1.0).abs() < 1e-10);
    }
    (envelope, dense)
}

#[test]
fn solves_and_determinant_match_the_dense_factor() {
    for seed in 0..60 {
        let (envelope, dense) = ragged(seed);
        let (size, factor, dense) = (envelope.size(), envelope.cholesky().unwrap(), dense.cholesky().unwrap());
        assert!((factor.ln_determinant() - dense.ln_determinant()).abs() < 1e-9);

        let mut b = DVector::from_vec(normals(&mut rng(seed), size));
        let mut solved = b.clone();
        factor.solve(solved.as_mut_slice());
        assert!((solved - dense.solve(&b)).amax() < 1e-10);

        let wanted = dense.l().solve_lower_triangular(&b).unwrap();
        factor.forward(b.as_mut_slice());
        assert!((b - wanted).amax() < 1e-10);
    }
}

#[test]
fn the_selected_inverse_is_part_of_the_whole() {
    for seed in 0..60 {
        let (envelope, dense) = ragged(seed);
        let (selected, whole) = (envelope.cholesky().unwrap().selected_inverse(), dense.try_inverse().unwrap());
        for row in 0..selected.size() {
            for (column, entry) in (selected.first(row)..).zip(selected.row(row)) {
                assert!((entry - whole[(row, column)]).abs() < 1e-10, "seed {seed}, entry ({row}, {column})");
            }
        }
    }
}

#[test]
fn an_indefinite_matrix_has_no_factor() {
    let mut matrix = Envelope::zeros(&[0, 0]);
    matrix.row_mut(0).copy_from_slice(&[1.0]);
    matrix.row_mut(1).copy_from_slice(&[2.0, 1.0]);
    assert!(matrix.cholesky().is_none());
}
