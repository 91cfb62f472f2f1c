// Predicted times against times measured on real chips.
#pragma once

#include <functional>

#include "tiksim/scenario.hpp"
#include "tiksim/text.hpp"

namespace tiksim {

/// One row of a measurements file.
struct Measurement {
  std::string id;
  std::string group;    ///< Rows of one group are variants of one problem.
  bool exact = true;    ///< Otherwise some detail of the measured kernel is assumed.
  bool fitted = false;  ///< A figure of the chip was taken from it.
  Scenario scenario;
  double time_us = 0;
  PerPipe<std::optional<double>> busy_us;
  std::string source;
  std::string family = {};  ///< Rows of one family share an author and a program.
  std::string kind = {};    ///< The class of kernel.
};

/// The published measurements that ship with tiksim.
std::vector<Measurement> builtin_measurements();

/// A CSV file as docs/accuracy.md describes it. `warn` hears of each column that is ignored. Throws
/// RequestError.
std::vector<Measurement> load_measurements(
    const std::filesystem::path& file, const std::function<void(const std::string&)>& warn = {});

struct Prediction {
  Measurement measured;
  TimingReport predicted;

  /// Relative to the measured time; negative where the prediction is too fast.
  double error() const { return predicted.time_us / measured.time_us - 1; }
};

struct Accuracy {
  /// Of the magnitudes of some rows' errors.
  struct Errors {
    std::string rows_of;  ///< Such as "exact", "approximate" or a class.
    Index rows = 0;
    double mean = 0;
    double worst = 0;
  };

  /// A figure that a fit has moved.
  struct Figure {
    std::string chip;
    std::string key;
    double before = 0;
    double after = 0;
  };

  std::vector<Prediction> rows;
  std::vector<Figure> figures;
  std::vector<Errors> errors;
  /// Pairs of one group whose measured times differ by more than 15%.
  Index pairs = 0;
  std::vector<std::pair<std::string, std::string>> misordered;  ///< The measured winner first.
};

Accuracy assess(std::vector<Prediction> rows);
/// Adds the errors of rows that were predicted by figures fitted without their own family.
void add_unseen(Accuracy& accuracy, const std::vector<Prediction>& rows);

/// Gives a prediction for each case, in order.
using Simulate = std::function<std::vector<Prediction>(const std::vector<Measurement>&)>;

/// The figures that the cases' chips mark as fitted.
std::vector<std::string> fitted_keys(const std::vector<Prediction>& rows);
/// Moves the figures `keys` to where they explain `rows` best. It runs every case once for each
/// key, and twice more.
Accuracy fit(const std::vector<Prediction>& rows, const std::vector<std::string>& keys,
             const Simulate& simulate);

/// The microseconds of each launch, by its name.
using Profile = std::map<std::string, std::vector<double>>;

/// An op_summary or kernel_details file of the vendor's profiler. Throws RequestError.
Profile load_profile(const std::filesystem::path& file);
/// A row for each name on both sides, with the medians of its launches. `warn` hears of the rest.
std::vector<Prediction> match_launches(const Profile& profile, const Scenario& scenario,
                                       const Report& report,
                                       const std::function<void(const std::string&)>& warn);

/// With `pipes`, a second table compares the busy times that were measured.
std::string to_text(const Accuracy& accuracy, bool pipes, Palette palette = {});
std::string to_json(const Accuracy& accuracy);
/// A scatter plot.
std::string to_svg(const Accuracy& accuracy);

}  // namespace tiksim
