#include "store/database.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>

#include <cstring>

#include "tiksim/error.hpp"

namespace tiksim::trace {
namespace {

constexpr std::size_t kRowsInStatement = 32;

}  // namespace

Database::Database(const std::filesystem::path& file, Mode mode, std::string complaint)
    : handle_(nullptr, sqlite3_close_v2), complaint_(std::move(complaint)) {
  const int access =
      mode == Mode::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  sqlite3* handle = nullptr;
  // A relative name that begins with "file:" would be taken for a URI.
  const int status = sqlite3_open_v2(std::filesystem::absolute(file).c_str(), &handle,
                                     access | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  check(status);
}

void Database::execute(const std::string& sql) const {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

Index Database::integer(const std::string& sql) const {
  Statement query(*this, sql);
  return query.next() ? query.integer(0) : 0;
}

void Database::fail(std::string_view why) const {
  throw RequestError(fmt::format("{}: {}", complaint_, why));
}

void Database::check(int status) const {
  if (status == SQLITE_OK) return;
  const int system_error = sqlite3_system_errno(handle_.get());
  fail(status == SQLITE_IOERR && system_error != 0 ? std::strerror(system_error)
                                                   : sqlite3_errmsg(handle_.get()));
}

Statement::Statement(const Database& database, const std::string& sql)
    : database_(&database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* handle = nullptr;
  database.check(sqlite3_prepare_v2(database.handle_.get(), sql.c_str(), -1, &handle, nullptr));
  handle_.reset(handle);
}

Statement Statement::inserting(const Database& database, std::string_view table,
                               std::size_t columns, std::size_t rows) {
  const std::string row = fmt::format("({})", fmt::join(std::vector(columns, '?'), ","));
  // OR FAIL spares SQLite a journal for each statement.
  return {database, fmt::format("INSERT OR FAIL INTO {} VALUES {}", table,
                                fmt::join(std::vector(rows, row), ","))};
}

Statement& Statement::bind(std::initializer_list<SqlValue> values) {
  sqlite3_stmt* const handle = handle_.get();
  sqlite3_reset(handle);
  int at = 0;
  for (const SqlValue& value : values) {
    sqlite3_bind_null(handle, ++at);
    if (const auto* integer = std::get_if<Index>(&value)) sqlite3_bind_int64(handle, at, *integer);
    if (const auto* real = std::get_if<double>(&value)) sqlite3_bind_double(handle, at, *real);
    if (const auto* text = std::get_if<std::string_view>(&value)) {
      sqlite3_bind_text64(handle, at, text->data(), text->size(), SQLITE_TRANSIENT, SQLITE_UTF8);
    }
  }
  return *this;
}

Statement& Statement::bind(std::span<const Index> values) {
  sqlite3_reset(handle_.get());
  int at = 0;
  for (const Index value : values) sqlite3_bind_int64(handle_.get(), ++at, value);
  return *this;
}

bool Statement::next() {
  const int status = sqlite3_step(handle_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_->check(status);
  return status == SQLITE_ROW;
}

Index Statement::integer(int column) const { return sqlite3_column_int64(handle_.get(), column); }

double Statement::real(int column) const { return sqlite3_column_double(handle_.get(), column); }

std::string Statement::text(int column) const {
  const auto* letters = sqlite3_column_text(handle_.get(), column);
  return {letters, letters + sqlite3_column_bytes(handle_.get(), column)};
}

Appender::Appender(const Database& database, std::string_view table, std::size_t columns)
    : columns_(columns),
      many_(Statement::inserting(database, table, columns, kRowsInStatement)),
      one_(Statement::inserting(database, table, columns)) {}

void Appender::add(std::span<const Index> row) {
  pending_.insert(pending_.end(), row.begin(), row.end());
  if (pending_.size() < kRowsInStatement * columns_) return;
  many_.bind(pending_).next();
  pending_.clear();
}

void Appender::flush() {
  for (std::size_t at = 0; at < pending_.size(); at += columns_) {
    one_.bind(std::span(pending_).subspan(at, columns_)).next();
  }
  pending_.clear();
}

}  // namespace tiksim::trace
