// SQLite, with its errors as RequestError.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "tiksim/memory/index.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace tiksim::trace {

using SqlValue = std::variant<std::monostate, Index, double, std::string_view>;

class Database {
 public:
  enum class Mode : std::uint8_t { read, create };

  /// An error's message is `complaint`, and then SQLite's own.
  Database(const std::filesystem::path& file, Mode mode, std::string complaint);

  void execute(const std::string& sql) const;
  /// The first column of the first row.
  Index integer(const std::string& sql) const;
  [[noreturn]] void fail(std::string_view why) const;

 private:
  friend class Statement;

  void check(int status) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::string complaint_;
};

class Statement {
 public:
  Statement(const Database& database, const std::string& sql);

  /// Inserts `rows` rows of `columns` values at once.
  static Statement inserting(const Database& database, std::string_view table, std::size_t columns,
                             std::size_t rows = 1);

  /// Starts again with these parameters.
  Statement& bind(std::initializer_list<SqlValue> values);
  Statement& bind(std::span<const Index> values);
  /// Moves on to the next row, if there is one.
  bool next();

  Index integer(int column) const;
  double real(int column) const;
  std::string text(int column) const;

 private:
  const Database* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

/// Adds rows of integers to a table, many in each statement.
class Appender {
 public:
  Appender(const Database& database, std::string_view table, std::size_t columns);

  void add(std::span<const Index> row);
  void flush();

 private:
  std::size_t columns_;
  Statement many_;
  Statement one_;
  std::vector<Index> pending_;
};

}  // namespace tiksim::trace
