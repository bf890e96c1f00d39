// Sets a cookie. With `parameter`, the page then loads again without that part of its address,
// and takes the old address's place in the tab's history.
function render({ data }) {
  const secure = location.protocol === "https:" ? "; Secure" : "";
  if (data.value) document.cookie = `${data.name}=${data.value}; path=${data.path}; SameSite=Strict${secure}`;
  if (data.parameter) {
    const address = new URL(location);
    address.searchParams.delete(data.parameter);
    location.replace(address);
  }
}
