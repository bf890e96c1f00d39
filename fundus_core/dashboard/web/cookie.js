// Lets this browser, and no other, find its uploads again after a reload.
export default function ({ data }) {
  const secure = location.protocol === "https:" ? "; Secure" : "";
  document.cookie = `${data.name}=${data.secret}; path=/; SameSite=Strict${secure}`;
}
